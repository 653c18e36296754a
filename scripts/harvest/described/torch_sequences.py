"""Speech and text networks in PyTorch, written from the architecture's description."""

import torch
from torch import Tensor, nn


class DeepSpeech2(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.convs = nn.Sequential(
            nn.Conv2d(1, 32, (41, 11), (2, 2), (20, 5)),
            nn.Hardtanh(0, 20),
            nn.Conv2d(32, 32, (21, 11), (2, 1), (10, 5)),
            nn.Hardtanh(0, 20),
        )
        self.recurrent = nn.GRU(32 * 41, 512, bidirectional=True)
        self.letters = nn.Linear(1024, 29)

    def forward(self, x: Tensor) -> Tensor:
        x, _ = self.recurrent(self.convs(x).flatten(1, 2).permute(2, 0, 1))
        return self.letters(x).log_softmax(-1)


class NoiseSuppressor(nn.Module):
    """NSNet2: a gain for each frequency, from two GRUs between dense layers."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(257, 400)
        self.recurrent = nn.GRU(400, 400, 2, batch_first=True)
        self.gains = nn.Sequential(nn.Linear(400, 600), nn.ReLU(), nn.Linear(600, 257))

    def forward(self, x: Tensor) -> Tensor:
        hidden, _ = self.recurrent(self.embed(x.clamp(min=1e-12).log()))
        return x * self.gains(hidden).sigmoid()


class SpeakerEncoder(nn.Module):
    """GE2E: the last state of three LSTMs, at unit length."""

    def __init__(self) -> None:
        super().__init__()
        self.recurrent = nn.LSTM(40, 256, 3, batch_first=True)
        self.embed = nn.Linear(256, 256)

    def forward(self, x: Tensor) -> Tensor:
        _, (hidden, _) = self.recurrent(x)
        return nn.functional.normalize(self.embed(hidden[-1]))


class TextReader(nn.Module):
    """CRNN: pools a line of text down to one row, and reads it in both directions."""

    def __init__(self) -> None:
        super().__init__()
        stages = []
        for inputs, outputs in [(1, 64), (64, 128)]:
            stages += [nn.Conv2d(inputs, outputs, 3, 1, 1), nn.ReLU(), nn.MaxPool2d(2)]
        for inputs, outputs in [(128, 256), (256, 512)]:
            keep_width = nn.MaxPool2d(2, (2, 1), (0, 1))
            stages += [nn.Conv2d(inputs, outputs, 3, 1, 1), nn.ReLU(), keep_width]
        self.convs = nn.Sequential(*stages, nn.Conv2d(512, 512, 2), nn.ReLU())
        self.recurrent = nn.LSTM(512, 256, bidirectional=True)
        self.letters = nn.Linear(512, 37)

    def forward(self, x: Tensor) -> Tensor:
        x, _ = self.recurrent(self.convs(x).squeeze(2).permute(2, 0, 1))
        return self.letters(x).argmax(2)


class TemporalResNet(nn.Module):
    """TC-ResNet8, a keyword spotter that takes the frequencies as channels."""

    def __init__(self) -> None:
        super().__init__()
        widths = [(16, 24), (24, 32), (32, 48)]
        self.stem = nn.Conv1d(40, 16, 3, 1, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Conv1d(old, new, 9, 2, 4), nn.ReLU(), nn.Conv1d(new, new, 9, 1, 4))
            for old, new in widths
        )
        self.shortcuts = nn.ModuleList(nn.Conv1d(old, new, 1, 2) for old, new in widths)
        self.words = nn.Sequential(nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(48, 12))

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        for block, shortcut in zip(self.blocks, self.shortcuts, strict=True):
            x = torch.relu(block(x) + shortcut(x))
        return self.words(x).softmax(1)


class ConvTasNet(nn.Module):
    """Separates a voice by masking a learnt filter bank."""

    def __init__(self) -> None:
        super().__init__()
        self.encode = nn.Conv1d(1, 512, 16, 8, bias=False)
        self.narrow = nn.Conv1d(512, 128, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(128, 512, 1),
                nn.PReLU(),
                nn.GroupNorm(1, 512, 1e-8),
                nn.Conv1d(512, 512, 3, padding=dilation, dilation=dilation, groups=512),
                nn.Conv1d(512, 128, 1),
            )
            for dilation in (1, 2, 4, 8)
        )
        self.mask = nn.Conv1d(128, 512, 1)
        self.decode = nn.ConvTranspose1d(512, 1, 16, 8, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        bands = self.encode(x).relu()
        x = self.narrow(bands)
        for block in self.blocks:
            x = x + block(x)
        return self.decode(bands * self.mask(x).sigmoid())
