"""A file that is damaged, newer or too large gets a message. One that opens can be shown."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirviz.draw.views import VIEWS
from mirviz.errors import MirvizError
from mirviz.export import Figure, export
from mirviz.export.figure import OVERLAY_NAMES
from mirviz.passes import Settings
from mirviz.project.workspace import archive, functions
from mirviz.sources import Input
from tests.support.workspaces import LOOP, edited, members, plain, reopened, saved, zipped

PASSES = ("phi-elim", "two-address", "coalesce")
WORK = {
    name: saved(Input("loop.mir", LOOP.encode()), passes=(*PASSES, name), settings=Settings(3))
    for name in ("color", "linear-scan")
}
DATA, VIEWPOINT = WORK["color"]


def refusal(data):
    with pytest.raises(MirvizError) as raised:
        reopened(data)
    assert raised.value.file == "work.mirviz"
    return raised.value.message


def test_a_newer_format_is_told_from_damage(mirviz, tmp_path):
    (tmp_path / "new.mirviz").write_bytes(zipped({"mirviz": "3\n", "something else": "{}"}))
    result = mirviz("steps", tmp_path / "new.mirviz")
    assert result.exit_code == 2 and "newer mirviz: it has format 3" in result.stderr


@pytest.mark.parametrize("data", [b"", LOOP.encode(), DATA[:40], DATA[:-1], zipped({"a": "b"})], ids=range(5))
def test_what_is_cut_short_or_is_no_workspace(data):
    assert "is damaged" in refusal(data)


@given(st.integers(0, len(DATA) - 1), st.integers(1, 255))
@settings(max_examples=300)
def test_a_changed_byte_is_noticed_or_changes_nothing(position, bits):
    data = bytearray(DATA)
    data[position] ^= bits
    with suppress(MirvizError):
        assert plain(reopened(bytes(data)).steps) == plain(VIEWPOINT.steps)


@pytest.mark.parametrize(
    ("member", "change", "said"),
    [
        ("steps.json", lambda saved: saved["blocks"][0].update(number="0"), "$.blocks[0].number"),
        ("steps.json", lambda saved: saved["blocks"][0].update(successors=[9]), "an edge leads to no block"),
        ("steps.json", lambda saved: saved["blocks"][0]["ids"].pop(), "bb.0 do not fit"),
        ("steps.json", lambda saved: saved["steps"][1]["events"][0].update(at=[40, 0]), "step phi-elim: the event"),
        ("steps.json", lambda saved: saved["steps"].clear(), "$.steps"),
        ("view.json", lambda view: view.update(step=99), "a step that it does not have"),
        ("run.json", lambda run: run.update(name="inner.mirviz"), "another workspace"),
    ],
)
def test_the_message_says_what_is_wrong(member, change, said):
    assert said in refusal(edited(DATA, member, change))


def test_keys_and_members_that_a_later_release_adds_are_passed_over():
    data = edited(DATA, "steps.json", lambda saved: saved["steps"][0].update(later=1))
    assert plain(reopened(zipped({**members(data), "later": ""})).steps) == plain(VIEWPOINT.steps)


def test_limits(monkeypatch):
    assert "over the limit of 16 MB" in refusal(zipped({**members(DATA), "view.json": "{}" + " " * (17 << 20)}))
    assert "is damaged" in refusal(zipped({**members(DATA), "view.json": '{"a":' + "[" * 100_000}))
    with monkeypatch.context() as patch:
        patch.setattr(functions, "MOST_INSTRUCTIONS", 20)
        assert "over the limit of 20 instructions" in refusal(DATA)
    monkeypatch.setitem(archive.LIMITS, archive.STEPS, 100)
    with pytest.raises(MirvizError, match="too large for a workspace"):
        saved(Input("loop.mir", LOOP.encode()))


def slots_in(value):
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(each, dict | list):
            yield from slots_in(each)


def tampered(data, random):
    """With one value dropped, or replaced by another of its type."""
    saved = json.loads(members(data)["steps.json"])
    slots = list(slots_in(saved[random.choice(["blocks", "functions", "steps", "steps", "steps"])]))
    holder, key = random.choice(slots)
    same = [other[name] for other, name in slots if type(other[name]) is type(holder[key])]
    if random.random() < 0.25:
        del holder[key]
    else:
        holder[key] = json.loads(json.dumps(random.choice(same)))
    return zipped({**members(data), "steps.json": json.dumps(saved)})


def draw_all(viewpoint, random):
    overlays = ",".join(OVERLAY_NAMES)
    choices = [{"step": step.name} for step in random.sample(viewpoint.steps, 1)]
    choices.append({"step": "last", "decision": str(random.randint(1, len(viewpoint.steps[-1].decisions) or 1))})
    for view in VIEWS:
        for choice in choices:
            with suppress(MirvizError):
                export(Figure(view, overlays=overlays, select="%s2@input", **choice), viewpoint, "dot")


@given(st.sampled_from(sorted(WORK)), st.randoms(use_true_random=False, note_method_calls=False))
@settings(max_examples=80)
def test_well_typed_nonsense_is_refused_or_can_be_drawn(allocator, random):
    try:
        viewpoint = reopened(tampered(WORK[allocator][0], random))
    except MirvizError as error:
        assert "is damaged" in error.message
    else:
        draw_all(viewpoint, random)
