// Runs an ONNX model on ONNX.js. What follows this text defines `installed`, which loads a package.
"use strict";

const { accessSync } = require("node:fs");
const path = require("node:path");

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
async function infer({ backend, model, inputs, operators, isLoaded }) {
  const { onnx } = globalThis;
  const unresolved = (error) => /^cannot resolve operator '(.*?)'/.exec(error.message)?.[1];
  const isUnderTest = (operator) => operators?.includes(operator) ?? true;
  const load = async (cpuFallback) => {
    onnx.backend.wasm.cpuFallback = cpuFallback;
    const session = new onnx.InferenceSession({ backendHint: backend });
    await session.loadModel(model);
    return session;
  };
  const loadAndPlace = async () => {
    let placed = "NATIVE";
    // wasm hands nodes to cpu without a word, so it is first asked to do without.
    const session = await load(false).catch((error) => {
      const missing = unresolved(error);
      if (backend !== "wasm" || !missing) throw error;
      // The first such node is named. If it only follows the node under test, that one was taken.
      if (isUnderTest(missing)) placed = "FALLBACK";
      return load(true);
    });
    return { session, placed };
  };
  try {
    if (!isLoaded) globalThis.loadedModel = await loadAndPlace();
    const { session, placed } = globalThis.loadedModel;
    if (!inputs) return { placed };
    const tensors = inputs.map(({ data, type, dims }) => new onnx.Tensor(data.slice(), type, dims));
    const results = [...(await session.run(tensors)).values()];
    const outputs = results.map(({ data, type, dims }) => ({ data, type, dims }));
    const written = [...inputs.keys()].filter((i) =>
      inputs[i].data.some((value, at) => !Object.is(value, tensors[i].data[at])),
    );
    return { placed, outputs, written };
  } catch (error) {
    // A trap or an abort leaves the WebAssembly heap in no state to go on.
    if (!(error instanceof Error) || error instanceof WebAssembly.RuntimeError) throw error;
    // The list does not promise the nodes that only surround the one under test.
    const missing = unresolved(error);
    const placed = missing && !isUnderTest(missing) ? "SKIPPED" : "REFUSED";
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
      if (!request.isLoaded && served++ % 200 === 0) await page.goto("about:blank");
      return page.evaluate(infer, request);
    },
    close: () => browser.close(),
  };
}
