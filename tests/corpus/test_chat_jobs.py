"""Conversations in, and shards with the assistant's mask out."""

import dataclasses
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from pyarrow import feather

from brisktok.cli import main
from brisktok.corpus import CorpusError, Shards, _formats, count, tokenize
from tests.corpus.helpers import CHATS, contents, segments, skipped, stop_at, write_records

pytestmark = pytest.mark.usefixtures("small_chunks", "no_syncs")

TOOLS = [
    [{"type": "function", "function": {"name": "tide", "parameters": {"port": "string"}}}],
    [{"type": "function", "function": {"name": "moon", "parameters": {"day": "integer"}}}],
]


def stored(out):
    shards = Shards(out)
    return [(shards[i].tolist(), shards.assistant(i).tolist()) for i in range(len(shards))]


def encoded(tok, messages, **options):
    batch = tok.encode_chat([messages], **options)
    return batch.ids.tolist(), batch.assistant.tolist()


def sharegpt(messages):
    names = {"system": "system", "user": "human", "assistant": "gpt"}
    return [{"from": names[each["role"]], "value": each["content"]} for each in messages]


def write(path, records):
    if path.suffix == ".jsonl":
        write_records(path, records)
    elif path.suffix == ".json":
        path.write_text(json.dumps(records, indent=1))
    else:
        save = pq.write_table if path.suffix == ".parquet" else feather.write_feather
        save(pa.Table.from_pylist(records), path)
    return path


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet", "a.arrow"])
@pytest.mark.parametrize("shape", ["messages", "sharegpt", "nested", "as text"])
def test_every_input_gives_what_encode_chat_does(chat_tok, tmp_path, name, shape):
    tools = [[*TOOLS, None][number % 3] for number in range(len(CHATS))]
    as_record = {
        "messages": lambda chat, tools: {"messages": chat, "tools": tools},
        "sharegpt": lambda chat, tools: {"conversations": sharegpt(chat), "tools": tools},
        "nested": lambda chat, tools: {"log": {"turns": chat}, "tools": tools},
        "as text": lambda chat, tools: {"messages": json.dumps(chat), "tools": json.dumps(tools)},
    }
    path = write(tmp_path / name, list(map(as_record[shape], CHATS, tools)))
    field = "log.turns" if shape == "nested" else None
    tokenize(chat_tok, path, tmp_path / "out", chat=True, field=field, unit_bytes=3000)
    expected = [
        encoded(chat_tok, *each[:1], tools=each[1]) for each in zip(CHATS, tools, strict=True)
    ]
    assert stored(tmp_path / "out") == expected
    assert Shards(tmp_path / "out").source(-1) == (path.as_posix(), len(CHATS))


def test_sharegpt_with_calls_and_a_system_field(chat_tok, tmp_path):
    call = {"name": "tide", "arguments": {"port": "Cork"}}
    turns = {
        "human": "When?",
        "function_call": json.dumps(call),
        "observation": "9",
        "gpt": "At 9.",
    }
    record = {
        "system": "Be brief.",
        "conversations": [{"from": speaker, "value": said} for speaker, said in turns.items()],
        "chat_template_kwargs": {"greeting": "Ahoy"},
    }
    tokenize(chat_tok, write(tmp_path / "a.jsonl", [record]), tmp_path / "out", chat=True)
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "When?"},
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"type": "function", "function": call}],
        },
        {"role": "tool", "content": "9"},
        {"role": "assistant", "content": "At 9."},
    ]
    assert stored(tmp_path / "out") == [encoded(chat_tok, messages, greeting="Ahoy")]


def test_bad_conversations_are_bad_records(chat_tok, tmp_path):
    bad = {
        "no narrator here": {"messages": [{"role": "narrator", "content": "a"}]},
        'field "messages" is missing': {"text": "a"},
        'field "messages" is empty': {"messages": []},
        'field "messages" is not a list': {"messages": "Hello"},
        'message 1: it has neither "role"': {"messages": [{"content": "a"}]},
        '"from" is "robot"': {"messages": [{"from": "robot", "value": "a"}]},
        'field "tools" is not a list': {"messages": CHATS[0], "tools": 5},
    }
    path = write(tmp_path / "a.jsonl", [{"messages": CHATS[0]}, *bad.values()])
    with pytest.raises(CorpusError, match="a.jsonl, line 2: .*no narrator here"):
        tokenize(chat_tok, path, tmp_path / "out", chat=True)
    tokenize(chat_tok, path, tmp_path / "out", chat=True, on_error="skip")
    assert stored(tmp_path / "out") == [encoded(chat_tok, CHATS[0])]
    for reason, record in zip(bad, skipped(tmp_path / "out"), strict=True):
        assert reason in record["reason"]


def test_what_a_chat_job_refuses(tok, chat_tok, chats, tmp_path):
    (tmp_path / "a.txt").write_text("a")
    for tokenizer, path, options, message in [
        (tok, chats, {}, "no chat template"),
        (chat_tok, chats, {"eos": True}, "leave out --eos"),
        (chat_tok, tmp_path / "a.txt", {}, "must be in JSON, Parquet or Arrow"),
    ]:
        with pytest.raises(CorpusError, match=message):
            tokenize(tokenizer, path, tmp_path / "out", chat=True, **options)
    tokenize(chat_tok, chats, tmp_path / "out", chat=True)
    templates = {"default": f"Hi{chat_tok.metadata.chat_template}"}
    chat_tok.metadata = dataclasses.replace(chat_tok.metadata, chat_templates=templates)
    with pytest.raises(CorpusError, match="tokenizer was a different one"):
        tokenize(chat_tok, chats, tmp_path / "out", chat=True)


@pytest.mark.parametrize("format", ["npy", "megatron", "parquet"])
def test_resuming_and_packing(chat_tok, chats, tmp_path, monkeypatch, format):
    monkeypatch.setattr(_formats, "PARQUET_GROUP_TOKENS", 200)
    options = {"chat": True, "format": format, "shard_tokens": 500}
    tokenize(chat_tok, chats, tmp_path / "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        tokenize(chat_tok, chats, tmp_path / "out", progress=stop_at(8), **options)
    assert tokenize(chat_tok, chats, tmp_path / "out", **options).resumed
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")

    expected = [encoded(chat_tok, chat) for chat in CHATS]
    assert stored(tmp_path / "out") == expected
    parts = [part for row in Shards(tmp_path / "out").packed(400) for part in segments(row)]
    trained = [(part["input_ids"], part["labels"]) for part in parts if max(part["labels"]) > 0]
    assert sorted(trained) == sorted(
        (ids, np.where(mask, ids, -100).tolist()) for ids, mask in expected
    )


def test_the_summary_has_the_share_trained_on(chat_tok, chat_folder, chats, tmp_path):
    share = chat_tok.encode_chat(CHATS).assistant.mean()
    summary = count(chat_tok, chats, chat=True)
    assert (summary.trained_share, summary.special_documents) == (share, 1)
    arguments = ["corpus", chat_folder, chats, "--chat", "--out", tmp_path / "out"]
    assert (
        f"assistant's: {share:.1%}\n" in CliRunner().invoke(main, list(map(str, arguments))).stdout
    )
    assert Shards(tmp_path / "out")[0].tolist().count(1) == len(CHATS[0])
