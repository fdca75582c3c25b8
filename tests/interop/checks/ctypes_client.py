"""`mark LIBRARY` makes known marks through both interfaces; `check REPORT` looks for them."""
import ctypes as c
import json
import sys
import threading


class Location(c.Structure):
    _fields_ = [("name", c.c_char_p), ("function", c.c_char_p), ("file", c.c_char_p),
                ("line", c.c_uint32), ("color", c.c_uint32)]


class Context(c.Structure):
    _fields_ = [("id", c.c_uint32), ("active", c.c_int32)]


def serve(library):
    library.callsight_thread_name(b"python worker")
    for number in range(500):
        library.callsight_zone_begin(b"request")
        library.callsight_zone_value(c.c_uint64(number))
        library.callsight_zone_begin(f"step {number % 2}".encode())
        library.callsight_zone_end()
        library.callsight_zone_end()
        library.callsight_plot(b"number", c.c_double(number))


def mark_as_tracy(library):
    """One location and one buffer serve for two names."""
    begin = library["___tracy_emit_zone_begin"]
    begin.restype = Context
    name = c.create_string_buffer(8)
    location = Location(c.cast(name, c.c_char_p), b"draw", b"client.py", 7, 0)
    for number in range(300):
        name.value = b"sky" if number % 3 else b"sea"
        zone = begin(c.byref(location), 1)
        library["___tracy_emit_zone_value"](zone, c.c_uint64(1 << 33))
        library["___tracy_emit_zone_end"](zone)
        library["___tracy_emit_frame_mark"](None)


def mark(path):
    library = c.CDLL(path)
    threads = [threading.Thread(target=serve, args=(library,)) for _ in range(3)]
    for thread in threads:
        thread.start()
    mark_as_tracy(library)
    for thread in threads:
        thread.join()
    library.callsight_message(b"served", c.c_size_t(6), 0)
    library.callsight_zone_end()


def check(path):
    with open(path, encoding="utf-8") as file:
        report = json.load(file)
    rows = {row["function"]: (row["calls"], row.get("value_sum"))
            for row in report["rows"] if row["kind"] == "zone"}
    assert rows == {"request": (1500, 3 * sum(range(500))), "step 0": (750, None),
                    "step 1": (750, None), "sky": (200, 200 << 33), "sea": (100, 100 << 33)}, rows
    assert report["frames"][0]["count"] == 299
    assert report["plots"][0]["count"] == 1500
    assert [message["text"] for message in report["messages"]] == ["served"]
    assert any("1 unbalanced zone" in notice for notice in report["notices"])
    print("ok: exact counts and values from Python")


{"mark": mark, "check": check}[sys.argv[1]](sys.argv[2])
