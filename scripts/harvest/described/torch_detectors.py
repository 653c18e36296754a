"""The parts of YOLO that the X5 exports lack, written from the architecture's description."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import nms

CLASSES = 80


def cell_corners(side: int) -> Tensor:
    rows, columns = torch.meshgrid(torch.arange(side), torch.arange(side), indexing="ij")
    return torch.stack([columns, rows], -1).float()


class FocusYolo(nn.Module):
    """The first YOLOv5: a Focus stem, spatial pyramid pooling, and boxes decoded from anchors."""

    def __init__(self) -> None:
        super().__init__()
        stages = [nn.Conv2d(12, 32, 3, 1, 1), nn.Hardswish()]
        for width in (32, 64, 128, 256):
            stages += [nn.Conv2d(width, 2 * width, 3, 2, 1), nn.LeakyReLU(0.1)]
        self.backbone = nn.Sequential(*stages, nn.Conv2d(512, 256, 1))
        self.head = nn.Conv2d(1024, 3 * (5 + CLASSES), 1)
        self.register_buffer("cells", cell_corners(20).view(1, 1, 20, 20, 2))
        self.register_buffer("anchors", torch.rand(1, 3, 1, 1, 2))

    def forward(self, x: Tensor) -> Tensor:
        phases = [x[..., row::2, column::2] for column in (0, 1) for row in (0, 1)]
        x = self.backbone(torch.cat(phases, 1))
        pooled = [functional.max_pool2d(x, side, 1, side // 2) for side in (5, 9, 13)]
        x = self.head(torch.cat([x, *pooled], 1))
        x = x.view(1, 3, 5 + CLASSES, 20, 20).permute(0, 1, 3, 4, 2).sigmoid()
        centre, size, scores = x.split([2, 2, 1 + CLASSES], 4)
        boxes = [(2 * centre - 0.5 + self.cells) * 32, (2 * size) ** 2 * self.anchors]
        found = torch.cat([*boxes, scores], 4).view(-1, 5 + CLASSES)
        centre, size, confidence = found[:, :2], found[:, 2:4], found[:, 4]
        corners = torch.cat([centre - size / 2, centre + size / 2], 1)
        return found[nms(corners, confidence, 0.45)]


class DistributionHead(nn.Module):
    """YOLOv8's decoding of a box's sides from 16 bins each, then YOLOv10's choice of the best."""

    def __init__(self) -> None:
        super().__init__()
        self.expectation = nn.Conv2d(16, 1, 1, bias=False)
        cells = [cell_corners(side).view(-1, 2) for side in (80, 40, 20)]
        self.register_buffer("centres", torch.cat(cells).T[None] + 0.5)
        self.register_buffer("strides", torch.rand(1, 8400))

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> tuple[Tensor, ...]:
        x = torch.cat([level.flatten(2) for level in (fine, middle, coarse)], 2)
        bins, scores = x.split([64, CLASSES], 1)
        sides = self.expectation(bins.view(1, 4, 16, -1).transpose(1, 2).softmax(1))
        before, after = sides.view(1, 4, -1).chunk(2, 1)
        boxes = torch.cat([self.centres - before, self.centres + after], 1) * self.strides
        best, where = scores.sigmoid().transpose(1, 2).amax(-1).topk(300)
        return best, boxes.transpose(1, 2).gather(1, where[..., None].repeat(1, 1, 4))
