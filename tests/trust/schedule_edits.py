"""Seeded single edits to a schedule, and edits to a capture that mean nothing.

What a launch writes is read here from its kernel's text, so that the answer owes nothing to
kreplay's reading of PTX.
"""

import copy
import io
import json
import re
import zipfile
from collections import Counter

from support.captures import SIZES, jsonl


def of_type(records, kind):
    return [record for record in records if record["type"] == kind]


def references(step):
    """Each object of a launch, copy or fill that names a buffer."""
    args = [*step.get("args", []), step.get("to", {}), step.get("from", {})]
    return [ref for arg in args for ref in arg.get("pointers", [arg]) if "buffer" in ref]


def written(step, kernels):
    if "kernel" not in step:
        return {step["to"]["buffer"]}
    kernel = kernels[step["kernel"]]
    params, body = re.search(rf"\b{kernel['name']}\((.*?)\)(.*)", kernel["source"], re.S).groups()
    targets = " ".join(re.findall(r"^(.*?) [-+*]?= ", body, re.M))
    targets += " ".join(re.findall(r"atomic\w+\((.*?),", body))
    names = [re.findall(r"\w+", param)[-1] for param in params.split(",")]
    return {
        arg["buffer"]
        for name, arg in zip(names, step["args"], strict=True)
        if "buffer" in arg and re.search(rf"\b{name}\b", targets)
    }


def depend(first, second, kernels):
    def writes_into(writer, user):
        return written(writer, kernels) & {ref["buffer"] for ref in references(user)}

    return bool(writes_into(first, second) or writes_into(second, first))


def neighbours(schedule, kernels, dependent):
    steps = schedule["launches"]
    return [n for n in range(1, len(steps)) if depend(*steps[n - 1 : n + 1], kernels) == dependent]


def swap(schedule, place):
    steps = schedule["launches"]
    steps[place - 1], steps[place] = steps[place], steps[place - 1]


def some_launch(schedule, rng):
    return rng.choice([step for step in schedule["launches"] if "kernel" in step])


def edit_sizes(key):
    def edit(schedule, _, rng):
        sizes, axis = some_launch(schedule, rng)[key], rng.randrange(3)
        if rng.random() < 0.3:
            sizes[axis - 1], sizes[axis] = sizes[axis], sizes[axis - 1]
        else:
            sizes[axis] += 1 if sizes[axis] == 1 else -1

    return edit


def edit_shared_bytes(schedule, _, rng):
    some_launch(schedule, rng)["shared"] = 4 * rng.randint(1, 256)


def edit_scalar(schedule, _, rng):
    step = rng.choice(schedule["launches"])
    arg = rng.choice(step.get("args", [step.get("value", {})]))
    for dtype in arg.keys() & SIZES.keys():
        arg[dtype] += rng.randint(1, 50)
    if "bytes" in arg:  # past the pointer that it starts with
        data = bytearray.fromhex(arg["bytes"])
        data[rng.randrange(8, len(data))] ^= 1 << rng.randrange(8)
        arg["bytes"] = data.hex()


def edit_offset(schedule, _, rng):
    ref = rng.choice(references(some_launch(schedule, rng)))
    size = next(item["size"] for item in schedule["buffers"] if item["id"] == ref["buffer"])
    ref["offset"] = rng.randrange(0, size, 4)


def roles(schedule, kernels):
    """What each buffer is used as: the same however buffers are named and launches ordered."""
    uses = {item["id"]: Counter() for item in schedule["buffers"]}
    for step in schedule["launches"]:
        for place, ref in enumerate(references(step)):
            uses[ref["buffer"]][kernels.get(step.get("kernel"), {}).get("source"), place] += 1
    return Counter(frozenset(counts.items()) for counts in uses.values())


def edit_wiring(schedule, kernels, rng):
    """Another buffer for one argument, unless that might amount to renaming buffers."""
    before, ref = roles(schedule, kernels), rng.choice(references(some_launch(schedule, rng)))
    old, other = ref["buffer"], rng.choice(schedule["buffers"])
    ref["buffer"] = other["id"]
    if roles(schedule, kernels) == before or ref.get("offset", 0) > other["size"]:
        ref["buffer"] = old


def edit_buffer_size(schedule, _, rng):
    item = rng.choice(schedule["buffers"])
    if "contents" not in item:
        item["size"] += SIZES[item["dtype"]]


def swap_dependent(schedule, kernels, rng):
    if places := neighbours(schedule, kernels, dependent=True):
        swap(schedule, rng.choice(places))


def drop_launch(schedule, _, rng):
    del schedule["launches"][rng.randrange(len(schedule["launches"]))]


def repeat_launch(schedule, _, rng):
    place = rng.randrange(len(schedule["launches"]))
    schedule["launches"].insert(place, schedule["launches"][place])


# Each changes a schedule in place, or leaves it as it is if it found no place.
SCHEDULE_EDITS = {
    "grid": edit_sizes("grid"),
    "block": edit_sizes("block"),
    "shared bytes": edit_shared_bytes,
    "scalar argument": edit_scalar,
    "pointer offset": edit_offset,
    "another buffer": edit_wiring,
    "buffer size": edit_buffer_size,
    "dependent order": swap_dependent,
    "dropped launch": drop_launch,
    "repeated launch": repeat_launch,
}


def meaning(schedule):
    return re.sub(r', "offset": 0\b', "", json.dumps(schedule))


def edited(schedule, what, kernels, rng):
    """None if the edit found no place."""
    result = copy.deepcopy(schedule)
    SCHEDULE_EDITS[what](result, kernels, rng)
    return result if meaning(result) != meaning(schedule) else None


def shuffled(items, rng):
    return rng.sample(list(items), len(items))


def shuffle_records(records, rng):
    return shuffled(records, rng)


def permuted_ids(items, rng):
    """The same ids on other things, which is worse for a reader than new ones."""
    ids = [item["id"] for item in items]
    new = dict(zip(ids, shuffled(ids, rng), strict=True))
    for item in items:
        item["id"] = new[item["id"]]
    return new


def permute_kernel_ids(records, rng):
    new = permuted_ids(of_type(records, "kernel"), rng)
    for schedule in of_type(records, "schedule"):
        for step in schedule["launches"]:
            step |= {"kernel": new[step["kernel"]]} if "kernel" in step else {}
    return records


def permute_buffer_ids(records, rng):
    for schedule in of_type(records, "schedule"):
        new = permuted_ids(schedule["buffers"], rng)
        rng.shuffle(schedule["buffers"])
        for ref in [ref for step in schedule["launches"] for ref in references(step)]:
            ref["buffer"] = new[ref["buffer"]]
    return records


def with_kernels(schedules, records):
    """These schedules, and the kernels that they launch, as one file."""
    used = {step.get("kernel") for schedule in schedules for step in schedule["launches"]}
    kernels = [kernel for kernel in of_type(records, "kernel") if kernel["id"] in used]
    return [*of_type(records, "capture"), *kernels, *schedules]


def split_files(records, rng):
    """Ids are local to a file, so each gets its own."""
    schedules, count = shuffled(of_type(records, "schedule"), rng), rng.randint(2, 5)
    files = [copy.deepcopy(with_kernels(schedules[n::count], records)) for n in range(count)]
    return {
        f"{rng.choice(['', 'a/', 'a/b/'])}{n}.jsonl": permute_kernel_ids(file, rng)
        for n, file in enumerate(files)
    }


def zip_files(records, rng):
    data, top = io.BytesIO(), rng.choice(["", "capture/"])
    with zipfile.ZipFile(data, "w") as archive:
        for name, file in split_files(records, rng).items():
            archive.writestr(top + name, jsonl(file))
    return {"capture.zip": data.getvalue()}


def swap_independent(records, rng):
    """Up to thirty swaps in one schedule; None if no schedule has two that are independent."""
    kernels = {kernel["id"]: kernel for kernel in of_type(records, "kernel")}
    for schedule in shuffled(of_type(records, "schedule"), rng):
        if neighbours(schedule, kernels, dependent=False):
            for _ in range(rng.choice([1, 3, 29])):  # odd, so that they cannot cancel
                swap(schedule, rng.choice(neighbours(schedule, kernels, dependent=False)))
            return records
    return None


def respell(records, rng):
    """Other orders of keys, unknown fields, and defaults left out or written out."""

    def vary(item):
        if "grid" in item:
            item |= rng.choice([{}, {"op": "launch"}, {"shared": 0}, {"note": [1, {}]}])
            while len(item["grid"]) > 1 and item["grid"][-1] == 1:
                item["grid"].pop()
        if "buffer" in item and rng.random() < 0.5:
            item.setdefault("offset", 0)
        return dict(shuffled(item.items(), rng))

    return json.loads(json.dumps(records), object_hook=vary)


def all_at_once(records, rng):
    for edit in swap_independent, permute_buffer_ids, respell, shuffle_records, split_files:
        records = records and edit(records, rng)
    return records


# Each may spoil the records that it is given, and gives a capture as captures.write takes it.
NEUTRAL_EDITS = {
    "record order": shuffle_records,
    "kernel ids": permute_kernel_ids,
    "buffer ids and order": permute_buffer_ids,
    "file split": split_files,
    "zipped": zip_files,
    "independent order": swap_independent,
    "JSON spelling": respell,
    "all at once": all_at_once,
}
