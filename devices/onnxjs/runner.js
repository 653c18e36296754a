// Serves ONNX.js over the device protocol. Arguments: the folder that `opsweep setup onnxjs`
// filled, and the text of device.proto. The text of stack.js comes before this.

const { createRequire } = require("node:module");

const [folder, schema] = process.argv.slice(-2);
const installed = createRequire(path.join(folder, "package.json"));
const protocol = installed("protobufjs").parse(schema).root.lookup("opsweep.protocol");
const { ModelProto, TensorProto } = installed("onnx-proto").onnx;

// Standard output belongs to the protocol.
console.log = console.info = console.error;

function fromOnnxJs({ data, type, dims }, declared) {
  const widen = type === "int32" && declared === TensorProto.DataType.INT64;
  const values = widen ? BigInt64Array.from(data, BigInt) : ARRAYS[type].from(data);
  return { dtype: widen ? "int64" : type, shape: dims, data: new Uint8Array(values.buffer) };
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
  const description = Buffer.from(`ONNX.js ${version}, ${backend}, ${engine.host}`);
  // A session keeps the sizes of its first inference, and no tensor may be empty.
  return { version: 1, description, takes: ["graphs"] };
}

async function run(test, withData) {
  const inputs = withData ? test.inputs.map(toOnnxJs) : undefined;
  const { node: nodes, output: declared } = ModelProto.decode(test.model).graph;
  const operators = nodes.filter(({ name }) => test.nodes.includes(name)).map((node) => node.opType);
  const isLoaded = test.inference > 0;
  const {
    placed,
    outputs = [],
    message = "",
    written = [],
  } = inputs?.includes(null)
    ? { placed: "SKIPPED", message: "ONNX.js cannot be given an int64 value above 32 bits" }
    : await engine.infer({ backend, model: new Uint8Array(test.model), inputs, operators, isLoaded });
  return {
    id: test.id,
    writtenInputs: written.map((i) => test.inputs[i].name),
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
