"""The server's page, in headless Chromium. SCREENSHOT=FILE saves a screenshot."""

import os
import shutil

import pytest
from harness import riddle, write
from selenium import webdriver
from serving import publish, serving, wait_until

OFFLINE_FLAGS = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
)


@pytest.fixture
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.accept_insecure_certs = True
    flags = f"--headless --no-first-run --window-size=1000,900 {OFFLINE_FLAGS}".split()
    for flag in flags + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


def find_element(browser, selector):
    return browser.find_element("css selector", selector)


def search(browser, text, mode):
    find_element(browser, "#input").clear()
    find_element(browser, "#input").send_keys(text)
    find_element(browser, f"[value={mode}]").click()
    find_element(browser, "#search button").click()


def wait_for_status(browser, expected):
    wait_until(lambda: find_element(browser, "#status").text == expected)


def test_matches_and_labels_are_shown_as_text(keys, browser):
    markup = "<img src=x onerror=alert(1)>"
    publish(f"bad.test # {markup}\n10.0.0.0/8 ; internal\n".encode(), "--name=<b>Threats")
    publish(b"ads.test\n", "--bloom=1e-6", "--expires=30d", name="ads.riddle")
    with serving(keys, "--token-file", write("token", b"s3cret")) as server:
        browser.get(server.url)
        wait_until(find_element(browser, "#token").is_displayed)
        find_element(browser, "#token").send_keys("s3cret\n")
        wait_until(lambda: "<b>Threats" in find_element(browser, "#lists").text)
        search(browser, "10.1.2.3 GET http://www.bad.test/x\n192.0.2.1 GET //cdn.ads.test/", "scan")
        wait_for_status(browser, "3 matches")
        assert f"www.bad.test bad.test {markup} bad" in find_element(browser, "#matches").text
        assert browser.find_elements("css selector", "img, b") == []
        if "SCREENSHOT" in os.environ:
            browser.save_screenshot(os.environ["SCREENSHOT"])


def test_each_source_of_a_match_is_shown(keys, browser):
    feeds = [write("<b>a.txt", b"bad.test\n"), write("b.txt", b"bad.test # APT-X\n")]
    os.mkdir("lists")
    assert riddle("build", "--kind=domain", *feeds, "-o", "lists/bad.riddle").status == 0
    with serving(keys) as server:
        browser.get(server.url)
        search(browser, "c2.bad.test", "check")
        wait_for_status(browser, "1 match")
        assert find_element(browser, "#matches td:last-child").text == "<b>a.txt\nb.txt — APT-X"


def test_unchecked_keys_and_expired_lists_are_reported(keys, browser):
    publish(b"bad.test\n", "--kind=domain", "--expires=2020-01-01")
    publish(b"10.0.0.0/8\n", "--kind=ip", name="ranges.riddle")
    with serving(keys) as server:
        browser.get(server.url)
        search(browser, "good.test\n192.0.2.1\nnot a name", "check")
        wait_for_status(browser, "0 matches; 1 key could not be checked; expired: bad")
        assert find_element(browser, "#unchecked td").text == "not a name"
        search(browser, "nothing here", "scan")
        wait_for_status(browser, "0 matches; expired: bad")
