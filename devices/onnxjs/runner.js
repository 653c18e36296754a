// Serves ONNX.js over the device protocol. Arguments: the folder that `opsweep setup onnxjs`
// filled, and the text of device.proto.
"use strict";

const { accessSync } = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");

const [folder, schema] = process.argv.slice(-2);
const installed = createRequire(path.join(folder, "package.json"));
const protocol = installed("protobufjs").parse(schema).root.lookup("opsweep.protocol");
const { ModelProto, TensorProto } = installed("onnx-proto").onnx;

// Standard output belongs to the protocol.
console.log = console.info = console.error;

class BadInput extends Error {}

const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  bool: Uint8Array,
};

// Runs in Node or in the browser's page, so it uses nothing from this file.
async function infer({ backend, model, inputs, operators }) {
  const { onnx } = globalThis;
  const unresolved = (error) => /^cannot resolve operator '(.*?)'/.exec(error.message)?.[1];
  const load = async (cpuFallback) => {
    onnx.backend.wasm.cpuFallback = cpuFallback;
    const session = new onnx.InferenceSession({ backendHint: backend });
    await session.loadModel(model);
    return session;
  };
  try {
    let placed = "NATIVE";
    // wasm hands nodes to cpu without a word, so it is first asked to do without.
    const session = await load(false).catch((error) => {
      const missing = unresolved(error);
      if (backend !== "wasm" || !missing) throw error;
      // The first such node is named. If it only follows the node under test, that one was taken.
      if (operators.includes(missing)) placed = "FALLBACK";
      return load(true);
    });
    if (!inputs) return { placed };
    const tensors = inputs.map(({ data, type, dims }) => new onnx.Tensor(data, type, dims));
    const results = [...(await session.run(tensors)).values()];
    return { placed, outputs: results.map(({ data, type, dims }) => ({ data, type, dims })) };
  } catch (error) {
    // A trap or an abort leaves the WebAssembly heap in no state to go on.
    if (!(error instanceof Error) || error instanceof WebAssembly.RuntimeError) throw error;
    // The list does not promise the nodes that only surround the one under test.
    const missing = unresolved(error);
    const placed = missing && !operators.includes(missing) ? "SKIPPED" : "REFUSED";
    return { placed, message: error.message };
  }
}

// ONNX.js holds int64 as int32. It is left to refuse the other types that it lacks.
function toOnnxJs({ dtype, shape, data }) {
  const values = new (ARRAYS[dtype] ?? Uint8Array)(new Uint8Array(data).buffer);
  const dims = shape.map(Number);
  if (dtype !== "int64") return { data: values, type: dtype, dims };
  const fits = values.every((value) => BigInt.asIntN(32, value) === value);
  return fits ? { data: Int32Array.from(values, Number), type: "int32", dims } : null;
}

function fromOnnxJs({ data, type, dims }, declared) {
  const widen = type === "int32" && declared === TensorProto.DataType.INT64;
  const values = widen ? BigInt64Array.from(data, BigInt) : ARRAYS[type].from(data);
  return { dtype: widen ? "int64" : type, shape: dims, data: new Uint8Array(values.buffer) };
}

function findOnPath(program) {
  for (const place of program.includes("/") ? [""] : process.env.PATH.split(path.delimiter)) {
    try {
      accessSync(path.resolve(place, program));
      return path.resolve(place, program);
    } catch {
      // not here
    }
  }
  throw new BadInput(
    `webgl needs ${program}: run \`apt install chromium\`, or give --set browser=PATH`,
  );
}

function openNode() {
  // With a global fetch, ONNX.js takes Node for a browser and cannot find its .wasm file.
  delete globalThis.fetch;
  globalThis.onnx = installed("onnxjs");
  Object.assign(globalThis.onnx.backend.wasm, { worker: 0, initTimeout: 120_000 });
  return { host: `Node ${process.versions.node}`, infer, close() {} };
}

async function openBrowser(program) {
  const browser = await installed("playwright-core").chromium.launch({
    executablePath: findOnPath(program),
    args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"],
    timeout: 0,
  });
  const page = await (await browser.newContext({ offline: true })).newPage();
  page.setDefaultTimeout(0);
  await page.addInitScript({ path: installed.resolve("onnxjs/dist/onnx.min.js") });
  let served = 0;
  return {
    host: `Chromium ${browser.version()} on SwiftShader`,
    async infer(request) {
      // ONNX.js never frees a session's textures and programs.
      if (served++ % 200 === 0) await page.goto("about:blank");
      return page.evaluate(infer, request);
    },
    close: () => browser.close(),
  };
}

let backend;
let engine;

async function open(request) {
  const given = Object.fromEntries(request.settings.map(({ key, value }) => [key, `${value}`]));
  const { backend: chosen = request.backend, browser = "chromium", ...others } = given;
  if (Object.keys(others).length > 0) {
    throw new BadInput(`onnxjs has no setting '${Object.keys(others)[0]}'`);
  }
  if (!["cpu", "wasm", "webgl"].includes(chosen)) {
    throw new BadInput(`ONNX.js has no backend '${chosen}': write onnxjs:cpu, :wasm or :webgl`);
  }
  backend = chosen;
  engine = backend === "webgl" ? await openBrowser(browser) : openNode();
  // A backend that cannot start would otherwise seem to refuse every case.
  const empty = { irVersion: 4, opsetImport: [{ version: 7 }], graph: {} };
  const model = new Uint8Array(ModelProto.encode(empty).finish()); // a page has no Buffer
  const trial = await engine.infer({ backend, model });
  if (trial.placed !== "NATIVE") throw new Error(`${backend} cannot start: ${trial.message}`);
  const { version } = installed("onnxjs/package.json");
  return { version: 1, description: Buffer.from(`ONNX.js ${version}, ${backend}, ${engine.host}`) };
}

async function run(test, withData) {
  const inputs = withData ? test.inputs.map(toOnnxJs) : undefined;
  const { node: nodes, output: declared } = ModelProto.decode(test.model).graph;
  const operators = nodes.filter(({ name }) => test.nodes.includes(name)).map((node) => node.opType);
  const {
    placed,
    outputs = [],
    message = "",
  } = inputs?.includes(null)
    ? { placed: "SKIPPED", message: "ONNX.js cannot be given an int64 value above 32 bits" }
    : await engine.infer({ backend, model: new Uint8Array(test.model), inputs, operators });
  return {
    id: test.id,
    placed,
    message: Buffer.from(message),
    outputs: outputs.map((output, i) => fromOnnxJs(output, declared[i].type.tensorType?.elemType)),
  };
}

async function answer(request) {
  try {
    if (request.open) return { identity: await open(request.open) };
    if (request.reset) return { done: {} };
    return { result: await run(request.run ?? request.place, Boolean(request.run)) };
  } catch (error) {
    const badInput = error instanceof BadInput;
    const message = Buffer.from(badInput ? error.message : `${error?.stack ?? error}`);
    return { failure: { message, badInput } };
  }
}

async function* requests() {
  let chunks = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    size += chunk.length;
    // opsweep sends nothing more until it has its answer.
    if (size >= 8 && size === 8 + Buffer.concat(chunks, 8).readUInt32LE(4)) {
      yield protocol.Request.decode(Buffer.concat(chunks).subarray(8));
      chunks = [];
      size = 0;
    }
  }
}

(async () => {
  for await (const request of requests()) {
    const body = protocol.Reply.encode(protocol.Reply.fromObject(await answer(request))).finish();
    const header = Buffer.from("OPSW....");
    header.writeUInt32LE(body.length, 4);
    process.stdout.write(Buffer.concat([header, body]));
  }
  await engine?.close();
  process.exit(0);
})();
