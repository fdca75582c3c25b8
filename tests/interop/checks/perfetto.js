// Asks the trace processor for the figures of tests/cli/export_fixture.h.
const { HOSTILE_NAME, expect } = require("./common.js");
const { loadTrace } = require("./trace_processor.js");

async function main() {
  const [engine, file] = process.argv.slice(2);
  const query = await loadTrace(engine, file);
  const prefix = file.endsWith("chrome") ? "args" : "debug";
  /** @type {(what: string, wanted: unknown[], sql: string) => void} */
  const check = (what, wanted, sql) => expect(`${file}: ${what}`, wanted, query(sql));
  const argument = (/** @type {string} */ name) => `extract_arg(arg_set_id, '${prefix}.${name}')`;

  check(
    "nothing is dropped",
    [],
    "select name, value from stats where severity != 'info' and value > 0",
  );
  check(
    "calls, times and depths",
    [
      [HOSTILE_NAME, 1, 100000, 1],
      ["decode", 1, 100000, 1],
      ["leaf", 11, 200000, 2],
      ["main", 1, 1000000, 0],
      ["parse", 10, 400000, 1],
      ["worker", 1, 300000, 0],
    ].flat(),
    `select slice.name, count(*), sum(dur), max(depth) from slice
     join thread_track on track_id = thread_track.id where dur != 0 group by 1 order by 1`,
  );
  check(
    "threads",
    [100, "main", 101, 'w"<1>'],
    "select tid, name from thread where tid > 0 order by tid",
  );
  check("unfinished calls", ["main"], `select name from slice where ${argument("unfinished")}`);
  check(
    "namesakes",
    ["app.c:10", 10, "pool.c:3", 1],
    `select ${argument("location")}, count(*) from slice where name = 'leaf' group by 1`,
  );
  check(
    "counters",
    [70],
    `select sum(int_value) from slice join args using (arg_set_id) where key like '%page_faults'`,
  );
  check(
    "the zone",
    ["decode", 500, 'id "7"\\x1b\\xff'],
    `select name, ${argument("value")}, ${argument("text")} from slice where category = 'zone'`,
  );
  check(
    "frames",
    ["Frame", 300000, "audio", 20000, "Frame", 350000],
    "select name, dur from slice where category = 'frame' order by ts",
  );
  check(
    "the plot",
    [60000, 1.5, 920000, 4096],
    `select ts, value from counter join counter_track on track_id = counter_track.id
     where name like 'heap%' order by ts`,
  );
  check(
    "the message",
    [910000, "done\\x0a\\x01"],
    "select ts, name from slice where category = 'message'",
  );
}

main();
