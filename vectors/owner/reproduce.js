// The lines above drive ONNX.js. Those below run the failure that README.md describes.

const { readFileSync } = require("node:fs");

const installed = require;
const file = (name) => readFileSync(path.join(__dirname, name));
const failure = JSON.parse(file("failure.json"));

/** A .npy file of version 1, as ONNX.js holds it. */
function read({ dtype, shape, file: name }) {
  const bytes = file(name);
  return toOnnxJs({ dtype, shape, data: bytes.subarray(10 + bytes.readUInt16LE(8)) });
}

/** What is wrong with the outputs of the inference that failed. */
function complaints(inference, outputs) {
  const expected = inference.expected.map(read);
  const types = (tensors) => tensors.map(({ type, dims }) => `${type}[${dims}]`).join(", ");
  if (types(outputs) !== types(expected)) {
    return [`the outputs are ${types(outputs)}, and should be ${types(expected)}`];
  }
  const found = [];
  for (const { output, index, bound } of failure.wrong_elements) {
    const at = index.reduce((sum, place, axis) => sum * expected[output].dims[axis] + place, 0);
    const [actual, right] = [outputs[output].data[at], expected[output].data[at]];
    if (!Object.is(actual, right) && !(Math.abs(actual - right) <= bound)) {
      found.push(`output ${output} at [${index}] is ${actual}, not ${right} +- ${bound}`);
    }
  }
  const values = (tensors) => tensors.map(({ data }) => data.join()).join(";");
  if (found.length === 0 && values(outputs) === values(inference.actual.map(read))) {
    found.push(`the outputs are those that were reported: ${failure.message}`);
  }
  return found;
}

(async () => {
  const { backend, browser = "chromium" } = failure.settings;
  const engine = backend === "webgl" ? await openBrowser(browser) : openNode();
  const model = new Uint8Array(file(failure.model));
  const found = [];
  for (const inference of failure.inferences.length > 0 ? failure.inferences : [null]) {
    inference?.expected.forEach((tensor) => console.log("expected", read(tensor)));
    const inputs = inference?.inputs.map(read);
    const { placed, outputs, message } = await engine.infer({ backend, model, inputs });
    outputs?.forEach((tensor) => console.log("actual", tensor));
    if (message) found.push(message);
    if (placed === "FALLBACK" && failure.reason === "unexpected_fallback") {
      found.push("wasm hands a node to cpu");
    }
    if (outputs && inference.actual.length > 0) found.push(...complaints(inference, outputs));
  }
  await engine.close();
  console.log(found.map((each) => `WRONG: ${each}`).join("\n") || "The failure does not show.");
  process.exit(found.length > 0 ? 1 : 0);
})();
