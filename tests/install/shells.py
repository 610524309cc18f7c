"""Asks the real shells for their completions at the end of a line."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

from tools import ENVIRONMENT, run

PROMPT = "ready>"
# Both shells are set up so that Tab puts every match on the line.
BASH_SETUP = """
source {share}/bash-completion/completions/riddle
bind 'TAB: insert-completions'
"""
ZSH_SETUP = """
fpath=({share}/zsh/site-functions $fpath)
autoload compinit && compinit -u
zle -C insert-all complete-word _generic
zstyle ':completion:insert-all:*' completer _all_matches _complete
zstyle ':completion:insert-all:*' insert true
bindkey -e
bindkey '^I' insert-all
"""


def read_until(terminal: int, pattern: str) -> re.Match[str]:
    received = ""
    while not (match := re.search(pattern, received)):
        assert select.select([terminal], [], [], 60)[0], received
        received += os.read(terminal, 4096).decode(errors="replace")
    return match


def press_tab(command: list[str], home: Path, line: str) -> list[str]:
    """Returns the words that replace the last word of `line`."""
    terminal, device = pty.openpty()
    environment = ENVIRONMENT | {"HOME": str(home), "TERM": "xterm"}
    with subprocess.Popen(
        ["setsid", "--ctty", *command], stdin=device, stdout=device, stderr=device, env=environment
    ) as shell:
        try:
            read_until(terminal, PROMPT)
            # Control-A goes to the line's start. The quotes keep the terminal's echo from matching.
            os.write(terminal, f"{line}\t\x01printf '%s ' BE''GIN \x05 E''ND\n".encode())
            words = read_until(terminal, r"BEGIN (.*?) END")[1].split()
        finally:
            shell.kill()
            os.close(terminal)
            os.close(device)
    *before, last_word = line.split(" ")
    return [word for word in words[len(before) :] if word != last_word]


def get_completions(shell: str, share: Path, home: Path, line: str) -> set[str]:
    if shell == "fish":
        script = f"set fish_complete_path {share}/fish/vendor_completions.d; complete -C '{line}'"
        # Fish loads a completion only for a program that it can find.
        path = f"{share.parent}/bin:{ENVIRONMENT['PATH']}"
        output = run("fish", "--no-config", "-c", script, quiet=True, HOME=home, PATH=path)
        words = [row.split("\t")[0] for row in output.splitlines()]
    else:
        setup = BASH_SETUP if shell == "bash" else ZSH_SETUP
        (home / f".{shell}rc").write_text(f"{setup.format(share=share)}PS1='{PROMPT}'\n")
        words = press_tab([shell, "-i"], home, line)
    # The shells differ in whether they show the --option= before a value, and a / or = after.
    return {word.rstrip("/=").rpartition("=")[2] for word in words}
