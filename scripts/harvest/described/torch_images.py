"""Image networks in PyTorch, written from the architecture's description."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def same(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2)


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def srcnn() -> nn.Module:
    """Sharpens a bicubic enlargement."""
    enlarge = nn.Upsample(scale_factor=2, mode="bicubic")
    return nn.Sequential(
        enlarge, same(1, 64, 9), nn.ReLU(), same(64, 32, 5), nn.ReLU(), same(32, 1, 5)
    )


def espcn() -> nn.Module:
    """Three times the size, on luminance alone."""
    return nn.Sequential(
        same(1, 64, 5), nn.Tanh(), same(64, 32), nn.Tanh(), same(32, 9), nn.PixelShuffle(3)
    )


def fsrcnn() -> nn.Module:
    """Shrinks the channels, maps, expands them, and enlarges with one wide deconvolution."""
    stages = []
    for inputs, outputs, kernel in [(1, 56, 5), (56, 12, 1), (12, 12, 3), (12, 56, 1)]:
        stages += [same(inputs, outputs, kernel), nn.PReLU(outputs)]
    return nn.Sequential(*stages, nn.ConvTranspose2d(56, 1, 9, 3, 4, output_padding=2))


def srresnet() -> nn.Module:
    block = Residual(same(64, 64), nn.BatchNorm2d(64), nn.PReLU(), same(64, 64), nn.BatchNorm2d(64))
    double = [same(64, 256), nn.PixelShuffle(2), nn.PReLU()]
    return nn.Sequential(same(3, 64, 9), nn.PReLU(), block, *double, *double, same(64, 3, 9))


def compact_esrgan() -> nn.Module:
    """Real-ESRGAN's plain chain for video, which enlarges four times in its last step."""
    return nn.Sequential(
        same(3, 64), nn.PReLU(64), same(64, 64), nn.PReLU(64), same(64, 48), nn.PixelShuffle(4)
    )


class DenseBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.grow = nn.ModuleList(same(64 + 32 * index, 32) for index in range(4))
        self.fuse = same(192, 64)

    def forward(self, x: Tensor) -> Tensor:
        features = [x]
        for conv in self.grow:
            features.append(functional.leaky_relu(conv(torch.cat(features, 1)), 0.2))
        return x + 0.2 * self.fuse(torch.cat(features, 1))


def real_esrgan() -> nn.Module:
    """The model that doubles: it folds pixels into channels, then enlarges four times."""
    double = [nn.Upsample(scale_factor=2), same(64, 64), nn.LeakyReLU(0.2)]
    trunk = Residual(DenseBlock(), same(64, 64))
    return nn.Sequential(nn.PixelUnshuffle(2), same(12, 64), trunk, *double, *double, same(64, 3))


class UNet(nn.Module):
    """One level, which holds the levels below it."""

    def __init__(self, inputs: int, widths: list[int], bilinear: bool) -> None:
        super().__init__()
        width, *deeper = widths
        self.encode = self.pair(inputs, width)
        self.below = None
        if not deeper:
            return
        if bilinear:
            up = nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True)
        else:
            up = nn.ConvTranspose2d(deeper[0], width, 2, 2)
        self.below = nn.Sequential(nn.MaxPool2d(2), UNet(width, deeper, bilinear), up)
        self.decode = self.pair(width + (deeper[0] if bilinear else width), width)

    @staticmethod
    def pair(inputs: int, outputs: int) -> nn.Module:
        return nn.Sequential(same(inputs, outputs), nn.ReLU(), same(outputs, outputs), nn.ReLU())

    def forward(self, x: Tensor) -> Tensor:
        x = self.encode(x)
        return self.decode(torch.cat([x, self.below(x)], 1)) if self.below else x


class Labels(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.softmax(1).argmax(1)


def unet() -> nn.Module:
    return nn.Sequential(UNet(1, [64, 128, 256, 512, 1024], False), same(64, 2, 1), Labels())


def unet_bilinear() -> nn.Module:
    return nn.Sequential(UNet(3, [32, 64, 128, 256], True), same(32, 1, 1), nn.Sigmoid())


def style_transfer() -> nn.Module:
    """The residual generator that CycleGAN took from fast style transfer."""

    def normalised(conv: nn.Module) -> list[nn.Module]:
        return [conv, nn.InstanceNorm2d(conv.out_channels), nn.ReLU()]

    return nn.Sequential(
        nn.ReflectionPad2d(3),
        *normalised(nn.Conv2d(3, 64, 7)),
        *normalised(same(64, 128, stride=2)),
        *normalised(same(128, 256, stride=2)),
        Residual(nn.ReflectionPad2d(1), *normalised(nn.Conv2d(256, 256, 3))),
        *normalised(nn.ConvTranspose2d(256, 128, 3, 2, 1, output_padding=1)),
        *normalised(nn.ConvTranspose2d(128, 64, 3, 2, 1, output_padding=1)),
        nn.ReflectionPad2d(3),
        nn.Conv2d(64, 3, 7),
        nn.Tanh(),
    )


def dcgan() -> nn.Module:
    """The generator, and then the discriminator on what it drew."""
    stages = [nn.ConvTranspose2d(100, 512, 4, bias=False)]
    for inputs, outputs in [(512, 256), (256, 128), (128, 64), (64, 3)]:
        up = nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False)
        stages += [nn.BatchNorm2d(inputs), nn.ReLU(), up]
    stages.append(nn.Tanh())
    for inputs, outputs in [(3, 64), (64, 128), (128, 256), (256, 512)]:
        stages += [nn.Conv2d(inputs, outputs, 4, 2, 1), nn.LeakyReLU(0.2)]
    return nn.Sequential(*stages, nn.Conv2d(512, 1, 4), nn.Sigmoid())
