"""The page of riddle report, in headless Chromium. SCREENSHOT=FILE keeps a picture of it."""

import os
import random
from datetime import datetime, timedelta
from pathlib import Path

from harness import riddle, write
from test_page import browser  # noqa: F401

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!--"


def write_evidence():
    generator = random.Random(4)
    write("apt.txt", f"bad.test # APT-X\nc2.bad.test # beacon\nxss.test # {MARKUP}\n".encode())
    write("scanners.txt", b"192.0.2.0/24 ; scanner\nbad.test\n")
    write("allowed.txt", b"ok.bad.test\n")
    lines = []
    for name, count, hour in [
        ("c2.bad.test", 900, 50),
        ("192.0.2.7", 300, 20),
        ("ok.bad.test", 40, 9),
    ]:
        for _ in range(count):
            time = datetime(2026, 11, 1) + timedelta(hours=generator.gauss(hour, 6))
            lines.append(f"{time:%Y-%m-%d %H:%M:%S} 10.0.3.22 A {name} NOERROR\n")
    write("triage/dns.log", "".join(lines).encode())
    write("triage/<b>web.log", f"GET {MARKUP} xss.test ".encode() + b"\xff\n")
    write("triage/cut.gz", b"\x1f\x8b\x08\0\0\0")


def test_page_sorts_filters_and_shows_text_as_text(browser):  # noqa: F811
    write_evidence()
    lists = ["--kind=mixed", "-fapt.txt", "-fscanners.txt", "--except=allowed.txt"]
    assert riddle("report", *lists, "--html=page.html", "triage").status == 2
    browser.get(Path("page.html").resolve().as_uri())

    def find(selector):
        return browser.find_elements("css selector", selector)

    def get_entries():
        return [button.text for button in find(".finding button")]

    assert get_entries() == ["bad.test", "c2.bad.test", "192.0.2.0/24", "xss.test"]
    assert "triage/cut.gz" in find("#unread")[0].text
    assert sum(int(bar.get_attribute("title").split()[-2]) for bar in find("#bars span")) == 2100
    find(".finding")[3].click()
    find(".finding")[1].click()
    assert f"GET {MARKUP} xss.test \ufffd" in find(".details")[1].text
    assert "triage/<b>web.log:1" in find(".details")[1].text
    assert (find("img, main b"), browser.title) == ([], "Riddle report")
    if "SCREENSHOT" in os.environ:
        browser.set_window_size(1300, 1500)
        browser.save_screenshot(os.environ["SCREENSHOT"])

    find("th[data-key=first_seen] button")[0].click()
    assert get_entries()[::3] == ["192.0.2.0/24", "xss.test"]
    find("#filter")[0].send_keys("BEACON")
    assert get_entries() == ["c2.bad.test"]
    find("#filter")[0].send_keys("\b" * 6)
    find("[data-view=suppressed]")[0].click()
    assert get_entries() == ["bad.test"]
    assert browser.get_log("browser") == []
