"""Finds the commands that the pages name without running them: in `sh` blocks, and as code in a sentence."""

import re
import shlex

from tests.docs.pages import blocks_of, prose_of

_SEPARATORS = {"|", "||", "&&", ";", "&", "(", ")", "then", "do", "if", "!"}
_HEREDOC = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?(.*?)\n.*?^\1$", re.MULTILINE | re.DOTALL)


def simple_commands(script):
    """Each command's words, without the variables that it is given and without its redirections."""
    for line in _HEREDOC.sub(r"\2", script).replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split, words = True, []
        for word in (*lexer, ";"):
            if word in _SEPARATORS or word.startswith((">", "<")):
                if words:
                    yield words
                words = []
            elif words or not re.match(r"\w+=", word):
                words.append(word)


def scripts_of(page):
    return [block for block in blocks_of(page) if block.language == "sh"]


def inline_commands(page, program):
    for code in re.findall(r"`([^`]+)`", prose_of(page)):
        yield from re.findall(rf"^(?:\w+=\S+ )*({program} .*)", " ".join(code.split()))
