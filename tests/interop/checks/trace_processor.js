// Drives the trace processor that Perfetto's web viewer runs in a worker. It speaks protobuf RPC.
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const RPC = { request: 2, data: 101, query: 103, appended: 201, result: 203 };
const METHOD = { append: 1, finalize: 2, query: 3 };
const CELL = { integer: 2, double: 3, string: 4 };

/**
 * @param {number} value
 * @returns {number[]}
 */
function varint(value) {
  return value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)];
}

/**
 * @param {number} field
 * @param {Buffer} bytes
 */
function sized(field, bytes) {
  return Buffer.concat([Buffer.from([...varint(field * 8 + 2), ...varint(bytes.length)]), bytes]);
}

class Reader {
  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.rest = bytes;
  }

  /** @param {number} size */
  take(size) {
    const taken = this.rest.subarray(0, size);
    this.rest = this.rest.subarray(size);
    return taken;
  }

  varint() {
    const bytes = this.take(this.rest.findIndex((byte) => byte < 128) + 1);
    const value = bytes.reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 127), 0n);
    return Number(BigInt.asIntN(64, value));
  }
}

/**
 * The sized fields of one number. The messages read here have only those and varints.
 * @param {Buffer} message
 * @param {number} field
 */
function fieldsOf(message, field) {
  const found = [];
  for (const reader = new Reader(message); reader.rest.length; ) {
    const tag = reader.varint();
    const value = reader.varint();
    if (tag % 8 !== 2) continue;
    const bytes = reader.take(value);
    if (tag >> 3 === field) found.push(bytes);
  }
  return found;
}

/** @param {Buffer} batch */
function cellsOf(batch) {
  const [types, integers, doubles, strings] = [1, 2, 3, 5].map((field) =>
    Buffer.concat(fieldsOf(batch, field)),
  );
  const integerReader = new Reader(integers);
  const doubleReader = new Reader(doubles);
  const texts = strings.toString().split("\0");
  return [...types].map((type) => {
    if (type === CELL.integer) return integerReader.varint();
    if (type === CELL.double) return doubleReader.take(8).readDoubleLE();
    return type === CELL.string ? texts.shift() : null;
  });
}

/**
 * Gives the worker's script the little that it needs of a browser, and returns its RPC call.
 * @param {string} folder
 */
async function startEngine(folder) {
  class XMLHttpRequest {
    response = fs.readFileSync(path.join(folder, "trace_processor.wasm"));
    open() {}
    send() {}
  }
  /** @type {Buffer[]} */
  const replies = [];
  const port = {
    postMessage: (/** @type {Uint8Array} */ bytes) => replies.push(Buffer.from(bytes)),
    onmessage: (/** @type {{data: Uint8Array}} */ _message) => {},
  };
  const self = { location: { href: "" }, onmessage: (/** @type {{data: object}} */ _port) => {} };
  Object.assign(globalThis, { self, importScripts() {}, XMLHttpRequest });
  vm.runInThisContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"));
  // Its start-up is now a chain of settled promises, which ends before the next turn.
  await new Promise(setImmediate);
  self.onmessage({ data: port });
  return (/** @type {number} */ method, /** @type {Buffer[]} */ ...fields) => {
    const request = Buffer.concat([Buffer.from([RPC.request * 8, method]), ...fields]);
    port.onmessage({ data: sized(1, request) });
    return fieldsOf(Buffer.concat(replies.splice(0)), 1);
  };
}

/**
 * The results in the replies; throws the error that any of them holds.
 * @param {Buffer[]} replies
 * @param {number} field
 */
function resultsOf(replies, field) {
  const results = replies.flatMap((reply) => fieldsOf(reply, field));
  const error = results.flatMap((result) => fieldsOf(result, 2)).join("");
  if (error) throw new Error(error);
  return results;
}

/**
 * Returns a function that runs SQL on the trace, and gives the cells of all rows in one list.
 * @param {string} folder Holds engine_bundle.js and trace_processor.wasm.
 * @param {string} file
 */
async function loadTrace(folder, file) {
  const call = await startEngine(folder);
  resultsOf(call(METHOD.append, sized(RPC.data, fs.readFileSync(file))), RPC.appended);
  call(METHOD.finalize);
  return (/** @type {string} */ sql) =>
    resultsOf(call(METHOD.query, sized(RPC.query, sized(1, Buffer.from(sql)))), RPC.result)
      .flatMap((result) => fieldsOf(result, 3))
      .flatMap(cellsOf);
}

module.exports = { loadTrace };
