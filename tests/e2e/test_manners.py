"""Help, the man page, completions and colour."""

import os
import pty
import re

import pytest

from ways import INCIDENT


def commands_of(user):
    return re.findall(r"^  (\w+)  ", user.run("--help").out, re.MULTILINE)


def flags_of(user, command):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", user.run(command, "--help").out, re.MULTILINE)


def test_each_command_has_help_that_fits_and_has_examples(user):
    assert len(commands_of(user)) >= 9
    for command in commands_of(user):
        text = user.run(command, "--help").out
        assert max(map(len, text.splitlines())) <= 80, command
        assert f"helm-reconcile {command}" in text.partition("Examples:")[2]


def test_the_man_page_has_every_command_and_flag(user):
    page = user.write("helm-reconcile.1", user.run("help", "--man").out)
    shown = user.call("groff", "-man", "-Tascii", "-P-cbou", "-ww", page)
    assert shown.err == ""
    for command in commands_of(user):
        assert f"helm-reconcile {command}" in shown.out
        assert set() < set(flags_of(user, command)) <= set(re.findall(r"--[\w-]+", shown.out))


def bash_offers(user, line):
    script = user.run("completion", "bash").out
    return user.call("bash", "-c", script + 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                     '_helm_reconcile; echo "${COMPREPLY[@]}"', "bash", *line.split(" ")).out.split()


def fish_offers(user, line):
    script = user.run("completion", "fish").out + f"complete --do-complete '{line}'"
    return [offer.split("\t")[0] for offer in user.call("fish", "-c", script).out.splitlines()]


def zsh_offers(user, line):
    """zsh completes only at a prompt, so this types the line at one."""
    user.write("functions/_helm-reconcile", user.run("completion", "zsh").out)
    user.write(".zshrc", "fpath=(~/functions $fpath); autoload compinit; compinit -u -D\n"
                         "compadd() { local -a found; builtin compadd -O found \"$@\"\n"
                         "  print -l -- $found >>~/offers; builtin compadd \"$@\"; }\n"
                         "leave() { exit }; zle -N leave; bindkey '^X' leave; PS1=ready\n")
    offers = user.write("offers", "")
    ours, theirs = pty.openpty()
    zsh = user.spawn(["zsh", "-i"], {"TERM": "vt100"}, stdin=theirs, stdout=theirs, stderr=theirs)
    while b"ready" not in os.read(ours, 4096):
        pass
    os.write(ours, line.encode() + b"\t\x18")
    zsh.wait(timeout=30)
    os.close(ours), os.close(theirs)
    return set(offers.read_text().split())


@pytest.mark.parametrize("offers", [bash_offers, fish_offers, zsh_offers])
def test_completions(user, offers):
    assert set(offers(user, "helm-reconcile ")) == set(commands_of(user))
    assert set(offers(user, "helm-reconcile apply --allow-")) == {
        "--allow-downgrade", "--allow-crd-deletion", "--allow-deletion"}
    assert set(offers(user, "helm-reconcile plan -o s")) == {"script"}
    assert set(offers(user, "helm-reconcile cache p")) == {"prune"}


@pytest.mark.parametrize("on_terminal, env, coloured", [
    (True, {}, True), (True, {"NO_COLOR": "1"}, False), (False, {}, False)])
def test_colour_only_on_a_terminal_and_80_columns(user, on_terminal, env, coloured):
    listing = "fleet cattle-fleet-system 1 today deployed fleet-106.0.0+up0.12.0-rc.3 0.12.0-rc.3"
    ours, theirs = pty.openpty() if on_terminal else os.pipe()
    user.run("status", "-f", user.write("t.yaml", INCIDENT[1].read_text()).name, "--from-list", "-",
             stdin=listing, stdout=theirs, env=env)
    shown = os.read(ours, 65536).decode()
    os.close(ours), os.close(theirs)
    assert ("\x1b[1;31mBlocker:" in shown) == coloured
    prose = [line for line in shown.splitlines() if not line.startswith(("    helm ", "Next: "))]
    assert coloured or ("\x1b" not in shown and max(map(len, prose)) <= 80)
