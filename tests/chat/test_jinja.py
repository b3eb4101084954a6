"""The template language against Jinja2, as transformers sets it up, and the bounds on a render."""

import random
import threading
import warnings
from pathlib import Path

import pytest

from tests.chat import conversations
from tests.chat.conversations import AWKWARD, byte_tokenizer, reference
from tests.support.releases import needs_new_transformers

MESSAGES = [{"role": "user", "content": "Hi"}]
VARIABLES = {
    "s": ' It\'s a\x1c"ß"-ΑΣ\n\n<b>ǆ 12 \u2028',
    "d": {"b": 1.0, "A": [None, True], "items": "own", 3: (1,)},
    "rows": [{"n": 2, "t": "b"}, {"n": 1, "t": "A"}, {"n": 2, "t": "a", "x": {"y": 1}}],
    "big": 10**30,
}
TOKENIZER = byte_tokenizer("")


def lines_of(name):
    return Path(__file__).with_name(name).read_text("utf-8").splitlines()


def ours(template, messages=MESSAGES, **options):
    return TOKENIZER.apply_chat_template(messages, chat_template=template, **options)


def outcome(render, *arguments, **options):
    """The text, or None for an error."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of unknown escapes, and of Jinja's generated code
            return render(*arguments, **options)
    except Exception as error:
        assert render is reference or isinstance(error, ValueError)
        return NotImplemented if "not supported in chat templates" in str(error) else None


# A template on each line, with its own line breaks escaped.
SOURCES = lines_of("templates.txt")


@needs_new_transformers
@pytest.mark.parametrize("source", SOURCES, ids=range(len(SOURCES)))
def test_templates_render_as_in_jinja(source):
    if "\\x41" not in source:
        source = source.replace("\\r", "\r").replace("\\n", "\n").replace("\\t", "\t")
    expected = outcome(reference, source, MESSAGES, **VARIABLES)
    assert outcome(ours, source, **VARIABLES) == expected


# Values, and forms in which each @ stands for an expression.
ATOMS = [line for line in lines_of("expressions.txt") if "@" not in line]
FORMS = [line for line in lines_of("expressions.txt") if "@" in line]


def expression(chance, depth):
    if depth == 0:
        return f"missing or {chance.choice(ATOMS)}"  # Jinja treats constants differently
    first, *rest = chance.choice(FORMS).split("@")
    return first + "".join(f"({expression(chance, chance.randrange(depth))}){it}" for it in rest)


@needs_new_transformers
def test_random_expressions_equal_those_of_jinja(rounds=2500, seed=0):
    chance, rendered = random.Random(seed), 0
    for _ in range(rounds):
        source = f"{{{{ [{expression(chance, 2)}] }}}}"
        found = outcome(ours, source, **VARIABLES)
        expected = outcome(reference, source, MESSAGES, **VARIABLES)
        # What Python refuses may render, as a generator that is never read does in Python.
        if found is not NotImplemented and expected is not None:
            assert found == expected, source
            rendered += 1
    assert rendered > rounds / 3


@needs_new_transformers
@pytest.mark.parametrize("name", conversations.template_names())
def test_random_conversations_render_as_in_transformers(name, rounds=25):
    template, chance = conversations.template_named(name), random.Random(name)

    def words(role):
        return chance.choice(AWKWARD) if chance.random() < 0.4 else f"Some {role} text."

    for _ in range(rounds):
        messages, options = conversations.conversation(chance, words, awkward=True)
        expected = outcome(reference, template, messages, **options)
        found = outcome(ours, template, messages, **options)
        # A filter that transformers lacks too is an error in both.
        assert found == expected or (found, expected) == (NotImplemented, None), (messages, options)


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{{ 'a' | wordwrap }}", "the filter wordwrap is not supported"),
        ("{{ 'a'.encode() }}", "the string method encode is not supported"),
        ("{% include 'other' %}", "the tag include is not supported"),
        ("{{ 2 ** 64 }}", "past 64 bits is not supported"),
        ("{{ messages[0].items }}", "printing a method value is not supported"),
        ("a\n{% if 1 %}\n{{ 1 + }}", "line 3: expected an expression, but found }}"),
        ("a\n{{ raise_exception('No ' ~ 1) }}", "chat template: line 2: No 1"),
        ("{{ messages[0].name.x }}", '"name" is undefined'),
    ],
)
def test_an_error_names_its_cause(template, words):
    with pytest.raises(ValueError, match=words):
        ours(template)


FOREVER = "{% set n = namespace(x=START) %}{% for a in range(99999) %}{% for b in range(99999) %}"
RUNAWAYS = [
    FOREVER.replace("START", start) + body + "{% endfor %}{% endfor %}"
    for start, body in [
        ("0", ""),
        ("0", "some text"),
        ("'x'", "{% set n.x = n.x ~ n.x %}"),
        ("[1]", "{% set n.x = n.x + n.x %}"),
        ("[]", "{% set n.x = [n.x] %}"),
        ("0", "{% set n.x = namespace(x=n.x, big='x' * 99999) %}"),
        ("'x' * 10**6", "{{ 'y' in n.x }}"),
        ("' ' * 10**6", "{{ n.x | trim }}"),
        ("range(9999) | list", "{% set y = n.x | sort %}"),
    ]
] + [
    "{{ 'x' * 10**9 }}",
    "{{ [1] * 10**9 }}",
    "{{ range(10**9) | length }}",
    "{{ range(99999) | join('x' * 99999) }}",
    "{{ ('x' * 99999).replace('x', 'y' * 99999) }}",
    "{{ ('x' * 10**7) | list | length }}",
    "{{ '%999999999999s' % 1 }}",
    "{{ '{:999999999999}'.format(1) }}",
    "{{ 'a\nb' | indent(10**12) }}",
    "{{ [1] | batch(10**12, 0) | list }}",
    "{{ [[[1]]] | tojson(indent=3 * 10**7) }}",
    "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
    "{% macro m(n) %}{{ m(n - 1) ~ m(n - 1) if n }}{% endmacro %}{{ m(50) }}",
    "{% set a = [1] %}" + "{% set a = [a, a] %}" * 60 + "{{ a }}",
    "{% set a, b = [1], [1] %}" + "{% set a, b = [a, a], [b, b] %}" * 60 + "{{ a == b }}",
    "{{ " + "(" * 9999 + "1" + ")" * 9999 + " }}",
    "{{ 1" + " | abs" * 9999 + " }}",
    "{% if 1 %}" * 9999,
]


@pytest.mark.parametrize("template", RUNAWAYS, ids=range(len(RUNAWAYS)))
def test_a_runaway_template_is_stopped(template):
    with pytest.raises(ValueError, match="takes more|nested|longer than the limit"):
        ours(template)


def test_the_bounds_grow_with_the_conversation():
    """Real templates look through all the messages for each one, and build one long string."""
    template = (
        "{% set n = namespace(text='') %}{% for m in messages %}"
        "{% for other in messages %}{% if other.role == 'tool' %}!{% endif %}{% endfor %}"
        "{% set n.text = n.text + m.content %}{% endfor %}{{ n.text }}"
    )
    assert ours(template, [{"role": "user", "content": "x" * 100}] * 2000) == "x" * 200_000


def test_a_large_render_lets_other_threads_run():
    slow = "{% for a in range(999) %}{% for b in range(2999) %}{% endfor %}{% endfor %}"
    stages = []

    def render():
        started.set()
        ours(slow, [{"role": "user", "content": "x" * 10**6}])
        stages.append("rendered")

    started, thread = threading.Event(), threading.Thread(target=render)
    thread.start()
    started.wait()
    stages.append("ran")
    thread.join()
    assert stages == ["ran", "rendered"]
