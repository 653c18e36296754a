"""Networks in Keras, written from the architecture's description."""

from typing import Any

import keras
import tensorflow as tf
from keras import layers


def conv(x: Any, filters: int, kernel: Any = 3, stride: int = 1, **options: Any) -> Any:
    return layers.Conv2D(filters, kernel, stride, "same", **options)(x)


def separable(x: Any, filters: int, kernel: int = 3, stride: int = 1, dilation: int = 1) -> Any:
    x = layers.DepthwiseConv2D(kernel, stride, "same", dilation_rate=dilation)(x)
    return layers.BatchNormalization()(conv(x, filters, 1))


def fused_batch_norm(x: Any, epsilon: float) -> Any:
    """The single operator that Keras 2 used. Keras 3 writes a product and a sum instead."""
    scale, bias, mean, variance = tf.unstack(tf.random.uniform((4, x.shape[-1])))

    def normalise(features: Any) -> Any:
        fused = tf.compat.v1.nn.fused_batch_norm
        return fused(features, scale, bias, mean, variance, epsilon, is_training=False)[0]

    return layers.Lambda(normalise)(x)


def preactivation_resnet() -> Any:
    """ResNet-50 v2's stem and first block, with the epsilon of Keras Applications."""
    photo = keras.Input((224, 224, 3))
    x = layers.MaxPooling2D(3, 2, "same")(conv(photo, 64, 7, 2))
    x = layers.ReLU()(fused_batch_norm(x, 1.001e-5))
    narrow = conv(conv(x, 64, 1, activation="relu"), 64, activation="relu")
    return keras.Model(photo, conv(x, 256, 1) + conv(narrow, 256, 1))


def ds_cnn() -> Any:
    """The keyword spotter of MLPerf Tiny, on 49 frames of ten coefficients."""
    frames = keras.Input((49, 10, 1))
    x = conv(frames, 64, (10, 4), 2, activation="relu")
    x = layers.AveragePooling2D((25, 5))(layers.ReLU()(separable(x, 64)))
    return keras.Model(frames, layers.Dense(12, "softmax")(layers.Flatten()(x)))


def edsr() -> Any:
    photo = keras.Input((96, 96, 3))
    x = conv(layers.Rescaling(1 / 127.5, -1)(photo), 64)
    x = conv(x + conv(conv(x, 64, activation="relu"), 64), 256)
    x = layers.Lambda(lambda channels: tf.nn.depth_to_space(channels, 2))(x)
    return keras.Model(photo, keras.ops.clip(conv(x, 3), 0, 255))


def unet() -> Any:
    photo = keras.Input((128, 128, 3))
    x = photo
    skips = []
    for width in (16, 32, 64):
        skips.append(fused_batch_norm(conv(x, width, activation="elu"), 1e-3))
        x = layers.MaxPooling2D()(skips[-1])
    for skip in reversed(skips):
        x = layers.Conv2DTranspose(skip.shape[-1], 3, 2, "same")(x)
        x = conv(layers.Concatenate()([x, skip]), skip.shape[-1], activation="elu")
    return keras.Model(photo, conv(x, 3, 1, activation="softmax"))


def deeplab_v3_plus() -> Any:
    """Its pyramid and decoder, on MobileNetV2 at a sixteenth of the image's size."""
    backbone = keras.applications.MobileNetV2((512, 512, 3), include_top=False, weights=None)
    detail = backbone.get_layer("block_3_expand_relu").output
    x = backbone.get_layer("block_13_expand_relu").output
    whole = conv(layers.GlobalAveragePooling2D(keepdims=True)(x), 256, 1)
    branches = [separable(x, 256, dilation=rate) for rate in (6, 12, 18)]
    branches += [conv(x, 256, 1), layers.UpSampling2D(32, interpolation="bilinear")(whole)]
    x = conv(layers.Concatenate()(branches), 256, 1, activation="relu")
    x = layers.UpSampling2D(4, interpolation="bilinear")(x)
    x = conv(separable(layers.Concatenate()([x, conv(detail, 48, 1)]), 256), 21, 1)
    x = layers.UpSampling2D(4, interpolation="bilinear")(x)
    return keras.Model(backbone.input, layers.Lambda(lambda scores: tf.argmax(scores, -1))(x))


def efficientdet() -> Any:
    """One pass down and up D0's feature pyramid, and its box head, from the finest features."""
    features = keras.Input((64, 64, 40))
    levels = [conv(features, 64, 1)]
    for _ in range(4):
        levels.append(layers.MaxPooling2D(3, 2, "same")(levels[-1]))

    def fuse(level: Any, neighbour: Any) -> Any:
        return separable(keras.activations.swish(0.4 * level + 0.6 * neighbour), 64)

    for index in (3, 2, 1, 0):
        levels[index] = fuse(levels[index], layers.UpSampling2D()(levels[index + 1]))
    for index in (1, 2, 3, 4):
        levels[index] = fuse(levels[index], layers.MaxPooling2D(3, 2, "same")(levels[index - 1]))
    boxes = [layers.Reshape((-1, 4))(separable(level, 36)) for level in levels]
    return keras.Model(features, layers.Concatenate(1)(boxes))


def blazeface() -> Any:
    """Its shortcuts are pooled, and padded with channels of zeros."""
    photo = keras.Input((128, 128, 3))
    x = conv(photo, 24, 5, 2, activation="relu")
    for width, stride in [(24, 1), (48, 2), (48, 1), (96, 2)]:
        shortcut = x
        if stride == 2:
            channels = [(0, 0), (0, 0), (0, 0), (0, width - x.shape[-1])]
            shortcut = keras.ops.pad(layers.MaxPooling2D()(x), channels)
        x = layers.ReLU()(separable(x, width, 5, stride) + shortcut)
    return keras.Model(photo, layers.Reshape((-1, 16))(conv(x, 32, 1)))


def tiny_yolo_v3() -> Any:
    photo = keras.Input((416, 416, 3))
    x = photo
    for width, stride in [(16, 2), (32, 2), (64, 2), (128, 2), (256, 2), (512, 1)]:
        x = layers.BatchNormalization()(conv(x, width, use_bias=False))
        x = layers.MaxPooling2D(2, stride, "same")(layers.LeakyReLU(0.1)(x))
    x = layers.Reshape((13, 13, 3, 85))(conv(conv(x, 1024), 255, 1))
    centre, size, scores = keras.ops.split(x, [2, 4], -1)
    decoded = [keras.ops.sigmoid(centre), keras.ops.exp(size), keras.ops.sigmoid(scores)]
    return keras.Model(photo, layers.Concatenate()(decoded))


def transformer_encoder() -> Any:
    """One block of the original Transformer, from Keras's own layers."""
    tokens = keras.Input((128, 512))
    x = layers.LayerNormalization()(tokens + layers.MultiHeadAttention(8, 64)(tokens, tokens))
    x = layers.LayerNormalization()(x + layers.Dense(512)(layers.Dense(2048, "relu")(x)))
    return keras.Model(tokens, layers.GlobalAveragePooling1D()(x))
