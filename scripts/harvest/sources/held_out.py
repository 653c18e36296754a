"""Networks whose families stay out of the harvest, to measure how well it generalises.

They were chosen before anything was harvested. Three have a backbone that is harvested: VGG in
SSD, and ResNet in DETR and UPerNet.
"""

from .makers import image, keras, torchvision, transformers

HELD_OUT = {
    "A": [
        keras("NASNetMobile", "NASNet", 13),
        torchvision("ssd300_vgg16", "SSD", "detection", 11, {"x": image(300)}),
        transformers(
            "segformer_b0",
            "SegFormer",
            "segmentation",
            14,
            "SegformerForSemanticSegmentation",
            {"pixel_values": image(512)},
            num_labels=150,
        ),
        transformers(
            "swin2sr",
            "Swin",
            "super-resolution",
            17,
            "Swin2SRForImageSuperResolution",
            {"pixel_values": image(64)},
            depths=[2, 2],
            num_heads=[6, 6],
        ),
        transformers(
            "encodec", "EnCodec", "audio", 17, "EncodecModel", {"input_values": (1, 1, 24000)}
        ),
    ],
    "B": [
        keras("Xception", "Xception", 15, 299),
        transformers(
            "detr_resnet50",
            "DETR",
            "detection",
            17,
            "DetrForObjectDetection",
            {"pixel_values": image(512)},
            num_labels=91,
        ),
        transformers(
            "upernet",
            "UPerNet",
            "segmentation",
            13,
            "UperNetForSemanticSegmentation",
            {"pixel_values": image(384)},
            num_labels=150,
        ),
        transformers(
            "t5_small",
            "T5",
            "language",
            17,
            "T5ForConditionalGeneration",
            {"input_ids": (1, 128), "attention_mask": (1, 128), "decoder_input_ids": (1, 32)},
            hub="google-t5/t5-small",
        ),
        transformers(
            "speech2text",
            "Speech2Text",
            "audio",
            17,
            "Speech2TextForConditionalGeneration",
            {"input_features": (1, 584, 80), "decoder_input_ids": (1, 16)},
        ),
    ],
}
