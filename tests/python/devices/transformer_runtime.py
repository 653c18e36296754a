"""The transformer operators in NumPy, rounding every step to their type, with bugs to plant."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

import opsweep


def total(terms):
    """Over the last axis, one by one."""
    return np.add.accumulate(terms, -1)[..., -1]


def split_heads(x, heads):
    return x.reshape(*x.shape[:2], heads, -1).swapaxes(1, 2)


def join_heads(x):
    return x.swapaxes(1, 2).reshape(x.shape[0], x.shape[2], -1)


class TransformerRuntime(opsweep.Device):
    """With `blocks`, it works as fused kernels do: a running softmax, and tokens in chunks."""

    takes = ("low_bit", "open_sizes")

    def __init__(self, bug="", blocks=""):
        self.bug, self.blocks = bug, bool(blocks)

    def run(self, case):
        graph = onnx.load_from_string(case.model).graph
        (node,) = graph.node
        values = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        values |= case.inputs
        operator = {
            "Attention": self.attention,
            "CausalConvWithState": self.causal_conv,
            "LinearAttention": self.linear_attention,
            "RMSNormalization": self.rms_norm,
            "RotaryEmbedding": self.rotary,
            "TensorScatter": self.tensor_scatter,
        }[node.op_type]
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        with np.errstate(all="ignore"):
            outputs = operator(*map(values.get, node.input), **attributes)
        return opsweep.Outcome([y for y, name in zip(outputs, node.output, strict=False) if name])

    def for_each_query_head(self, x, heads):
        group = heads // x.shape[1]
        return np.concatenate([x] * group, 1) if self.bug == "grouping" else x.repeat(group, 1)

    def attention(self, q, k, v, mask=None, past_k=None, past_v=None, lengths=None, **settings):
        real, packed = q.dtype.type, q.ndim == 3
        if packed:
            q = split_heads(q, settings["q_num_heads"])
            k, v = (split_heads(x, settings["kv_num_heads"]) for x in (k, v))
        past = 0
        if past_k is not None:
            past = past_k.shape[2]
            order = -1 if self.bug == "past last" else 1
            k, v = (np.concatenate(pair[::order], 2) for pair in ((past_k, k), (past_v, v)))
        keys, values = (self.for_each_query_head(x, q.shape[1]) for x in (k, v))
        size = (v if self.bug == "scale by values" else q).shape[-1]
        root = real(1 if self.bug == "no scale" else np.sqrt(settings.get("scale", size**-0.5)))
        scaled = total((q * root)[..., None, :] * (keys * root)[:, :, None])
        cap = real(settings.get("softcap", 0))
        bias = self.bias(scaled.shape, mask, past, lengths, settings.get("is_causal")).astype(real)
        capped = np.tanh(scaled / cap) * cap if cap else scaled
        masked = capped + bias
        if self.bug == "cap after mask":
            masked = np.tanh((scaled + bias) / cap) * cap
        precision = settings.get("softmax_precision")
        scores = masked.astype(helper.tensor_dtype_to_np_dtype(precision)) if precision else masked
        powers = np.exp(scores - scores.max(-1, keepdims=True))
        weights = (powers / total(powers)[..., None]).astype(real)
        y = total(weights[..., None, :] * values.swapaxes(2, 3)[:, :, None])
        if self.blocks:
            y = self.running_mean(masked, values)
        if self.bug != "masked row":
            sees = (bias != -np.inf).any(-1, keepdims=True)
            y, weights = np.where(sees, y, real(0)), np.where(sees, weights, real(0))
        stage = (scaled, capped, masked, weights)[settings.get("qk_matmul_output_mode", 0)]
        return join_heads(y) if packed else y, k, v, stage

    def bias(self, shape, mask, past, lengths, causal):
        bias, key = np.zeros(shape), np.arange(shape[-1])
        if mask is not None:
            mask = np.where(mask, 0, -np.inf) if mask.dtype == bool else mask.astype(float)
            bias[..., : mask.shape[-1]] = mask
            bias[..., mask.shape[-1] :] = 0 if self.bug == "short mask" else -np.inf
        if lengths is not None:
            lengths = lengths.reshape(-1, 1, 1, 1)
            past = lengths - shape[2]
            bias = np.where(key < lengths + (self.bug == "padding"), bias, -np.inf)
        if causal:
            last = np.arange(shape[2])[:, None] + (0 if self.bug == "causal offset" else past)
            bias = np.where(key <= last, bias, -np.inf)
        return bias

    def running_mean(self, scores, values):
        real = scores.dtype.type
        top = np.full((*scores.shape[:3], 1), -np.inf, real)
        mean = weight = real(0)
        for start in range(0, scores.shape[-1], 4):
            block, rows = scores[..., start : start + 4], values[:, :, start : start + 4]
            before, top = top, np.maximum(top, block.max(-1, keepdims=True))
            base = np.where(top == -np.inf, real(0), top)
            kept, powers = np.exp(before - base), np.exp(block - base)
            weight = weight * kept + total(powers)[..., None]
            mean = mean if self.bug == "no rescaling" else mean * kept
            mean = mean + total(powers[..., None, :] * rows.swapaxes(2, 3)[:, :, None])
        return mean / weight

    def linear_attention(self, q, k, v, past=None, decay=None, beta=None, **settings):
        real, heads = q.dtype.type, settings["kv_num_heads"]
        q, k, v = (
            split_heads(q, settings["q_num_heads"]),
            split_heads(k, heads),
            split_heads(v, heads),
        )
        state = np.zeros((*k.shape[:2], k.shape[3], v.shape[3]), real) if past is None else past
        decay = np.zeros_like(k) if decay is None else split_heads(decay, heads)
        beta = None if beta is None else split_heads(beta, beta.shape[-1])
        recur = self.in_chunks if self.blocks else self.in_steps
        y, last = recur(q, k, v, state.astype(real), decay, beta)
        scale = 1 if self.bug == "no scale" else settings.get("scale") or k.shape[-1] ** -0.5
        return join_heads((y * real(scale)).astype(real)), last.astype(state.dtype)

    def in_steps(self, q, k, v, state, decay, beta):
        outputs = []
        for t in range(q.shape[2]):
            before, state = state, state * np.exp(decay[:, :, t, :, None])
            written = v[:, :, t]
            if beta is not None:
                read = before if self.bug == "read before decay" else state
                written = beta[:, :, t] * (written - total(read.swapaxes(2, 3) * k[:, :, t, None]))
            state = state + k[:, :, t, :, None] * written[:, :, None]
            read = self.for_each_query_head(before if self.bug == "late" else state, q.shape[1])
            outputs.append(total(read.swapaxes(2, 3) * q[:, :, t, None]))
        return np.stack(outputs, 2), state

    def in_chunks(self, q, k, v, state, decay, beta):
        """A chunk at once, in float32, with one triangular system for the delta rule."""
        outputs = []
        for start in range(0, q.shape[2], 64):
            chunk = np.s_[:, :, start : start + 64]
            queries, keys, written = (x[chunk].astype(np.float32) for x in (q, k, v))
            logs = decay[chunk].astype(np.float32).cumsum(2)
            # [t, s] is key s as it has decayed by step t.
            is_past = np.tri(keys.shape[2], dtype=bool)[..., None]
            aged = np.where(is_past, np.exp(logs[:, :, :, None] - logs[:, :, None]), 0)
            aged = aged * keys[:, :, None]
            if beta is not None:
                rates = beta[chunk].astype(np.float32)
                overlaps = rates * np.tril((aged * keys[:, :, :, None]).sum(-1), -1)
                fresh = rates * (written - (keys * np.exp(logs)) @ state.astype(np.float32))
                written = np.linalg.inv(np.eye(keys.shape[2], dtype=np.float32) + overlaps) @ fresh
            shared = (state.astype(np.float32), np.exp(logs), aged, written)
            old, kept, seen, new = (self.for_each_query_head(x, q.shape[1]) for x in shared)
            outputs.append((queries * kept) @ old + (seen * queries[:, :, :, None]).sum(-1) @ new)
            state = (
                np.exp(logs[:, :, -1, :, None]) * state + aged[:, :, -1].swapaxes(2, 3) @ written
            )
        return np.concatenate(outputs, 2), state

    def rms_norm(self, x, scale, axis=-1, epsilon=1e-5, stash_type=1):
        stash = x.dtype if self.bug == "no stash" else helper.tensor_dtype_to_np_dtype(stash_type)
        rows = x.reshape(*x.shape[:axis], -1).astype(stash)
        if self.bug == "centred":
            rows = rows - rows.mean(-1, keepdims=True)
        mean = (total(rows * rows)[..., None].astype(float) / rows.shape[-1]).astype(stash)
        epsilon = stash.type(np.float32(epsilon))
        root = np.sqrt(mean) + epsilon if self.bug == "epsilon outside" else np.sqrt(mean + epsilon)
        return [(rows / root).astype(x.dtype).reshape(x.shape) * scale]

    def rotary(self, x, cos, sin, positions=None, **settings):
        heads = split_heads(x, settings["num_heads"]) if x.ndim == 3 else x
        if positions is not None:
            positions = positions[:1] if self.bug == "first sample" else positions
            cos, sin = cos[positions], sin[positions]
        cos, sin = cos[:, None], (-sin if self.bug == "backwards" else sin)[:, None]
        pairs = cos.shape[-1]
        first, second = np.s_[..., :pairs], np.s_[..., pairs : 2 * pairs]
        if bool(settings.get("interleaved")) != (self.bug == "interleaving"):
            first, second = np.s_[..., : 2 * pairs : 2], np.s_[..., 1 : 2 * pairs : 2]
        y = np.zeros_like(heads) if self.bug == "drops the rest" else heads.copy()
        y[first] = heads[first] * cos - heads[second] * sin
        y[second] = heads[first] * sin + heads[second] * cos
        return [join_heads(y) if x.ndim == 3 else y]

    def tensor_scatter(self, cache, update, indices=None, axis=-2, **_):
        cache, update = np.moveaxis(cache.copy(), axis, 1), np.moveaxis(update, axis, 1)
        for sample, rows in enumerate(update):
            start = 0 if indices is None else indices[0 if self.bug == "first sample" else sample]
            places, capacity = start + np.arange(len(rows)), cache.shape[1]
            places = places.clip(0, capacity - 1) if self.bug == "no wrap" else places % capacity
            cache[sample, places] = rows
        return [np.moveaxis(cache, 1, axis)]

    def causal_conv(self, x, weights, bias=None, past=None, activation=b"none"):
        real, taps = x.dtype.type, weights.shape[-1]
        if past is None or self.bug == "forgets":
            past = np.zeros((*x.shape[:2], taps - 1), real)
        whole = np.concatenate([past, x], 2)
        windows = np.lib.stride_tricks.sliding_window_view(whole, taps, 2)
        y = total(windows * (weights[..., ::-1] if self.bug == "flipped" else weights))
        y = y if bias is None else y + bias[:, None]
        y = y if activation == b"none" else y / (real(1) + np.exp(-y))
        return y, past if self.bug == "stale state" else whole[..., x.shape[2] :]
