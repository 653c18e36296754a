"""The architectures that are taken from their makers' packages, and the opset of each export."""

from .makers import diffusers, image, keras, timm, torchvision, transformers

PHOTO = {"x": image(224)}
SCENE = {"x": image(520)}
PIXELS = {"pixel_values": image(224)}
SENTENCE = {"input_ids": (1, 128), "attention_mask": (1, 128)}
SPEECH = {"input_values": (1, 32000)}
# An untrained detector is sure of nothing, and its later stages need boxes to work on.
RCNN = {"box_score_thresh": 0.0, "box_detections_per_img": 10, "rpn_post_nms_top_n_test": 100}

CLASSIFIERS = [
    torchvision("efficientnet_b0", "EfficientNet", "classification", 13, PHOTO),
    torchvision("googlenet", "Inception", "classification", 11, PHOTO, init_weights=False),
    torchvision(
        "inception_v3", "Inception", "classification", 13, {"x": image(299)}, init_weights=False
    ),
    torchvision("mobilenet_v3_small", "MobileNet", "classification", 17, PHOTO),
    torchvision("regnet_y_400mf", "RegNet", "classification", 18, PHOTO),
    torchvision("shufflenet_v2_x1_0", "ShuffleNet", "classification", 11, PHOTO),
    torchvision("squeezenet1_1", "SqueezeNet", "classification", 12, PHOTO),
    torchvision("convnext_tiny", "ConvNeXt", "classification", 17, PHOTO),
    torchvision("r2plus1d_18", "R(2+1)D", "classification", 13, {"x": (1, 3, 8, 112, 112)}),
    torchvision("r3d_18", "R3D", "classification", 17, {"x": (1, 3, 8, 112, 112)}),
    timm("convnextv2_atto", "ConvNeXt", "classification", 20),
    timm("cspdarknet53", "Darknet", "classification", 18, 256, act_layer="mish"),
    timm("dla34", "DLA", "classification", 11),
    timm("ecaresnet26t", "ResNet", "classification", 13, 256),
    timm("ghostnetv2_100", "GhostNet", "classification", 13),
    timm("hrnet_w18_small", "HRNet", "classification", 11),
    timm("inception_next_atto", "InceptionNeXt", "classification", 17),
    timm("mixnet_s", "MixNet", "classification", 12),
    timm("mobilenetv4_conv_small", "MobileNet", "classification", 18),
    timm("repvit_m0_9", "RepViT", "classification", 17),
    timm("resnest14d", "ResNeSt", "classification", 13),
    timm("tf_efficientnet_lite0", "EfficientNet", "classification", 11),
    keras("DenseNet121", "DenseNet", 13),
    keras("EfficientNetB0", "EfficientNet", 13),
    keras("EfficientNetV2B0", "EfficientNet", 17),
    keras("InceptionV3", "Inception", 15, 299),
    keras("MobileNet", "MobileNet", 11),
    keras("MobileNetV2", "MobileNet", 13),
    keras("MobileNetV3Small", "MobileNet", 15),
    keras("ResNet50V2", "ResNet", 13),
]

VISION_TRANSFORMERS = [
    torchvision("vit_b_32", "ViT", "vision transformer", 17, PHOTO),
    timm("deit_tiny_patch16_224", "ViT", "vision transformer", 11),
    timm("edgenext_xx_small", "EdgeNeXt", "vision transformer", 17, 256),
    timm("efficientvit_b0", "EfficientViT", "vision transformer", 17),
    timm("fastvit_t8", "FastViT", "vision transformer", 17, 256),
    timm("levit_128s", "LeViT", "vision transformer", 13),
    timm("maxvit_pico_rw_256", "MaxViT", "vision transformer", 17, 256),
    timm("mixer_s16_224", "MLP-Mixer", "vision transformer", 17),
    timm("mobilevit_xxs", "MobileViT", "vision transformer", 13, 256),
    timm("poolformer_s12", "PoolFormer", "vision transformer", 13),
    transformers(
        "dinov2_small",
        "DINOv2",
        "vision transformer",
        20,
        "Dinov2Model",
        PIXELS,
        hub="facebook/dinov2-small",
    ),
    transformers("clip_vision", "CLIP", "vision transformer", 14, "CLIPVisionModel", PIXELS),
    transformers("siglip_vision", "CLIP", "vision transformer", 20, "SiglipVisionModel", PIXELS),
]

DENSE_PREDICTORS = [
    torchvision(
        "fasterrcnn_mobilenet_v3_large_320_fpn", "R-CNN", "detection", 11, {"x": image(320)}, **RCNN
    ),
    torchvision("keypointrcnn_resnet50_fpn", "R-CNN", "detection", 11, SCENE, min_size=640, **RCNN),
    torchvision("fcos_resnet50_fpn", "FCOS", "detection", 17, SCENE, min_size=640),
    torchvision(
        "retinanet_resnet50_fpn", "RetinaNet", "detection", 13, SCENE, min_size=640, score_thresh=0
    ),
    torchvision("maskrcnn_resnet50_fpn", "R-CNN", "segmentation", 17, SCENE, min_size=640, **RCNN),
    torchvision("deeplabv3_resnet50", "DeepLab", "segmentation", 11, SCENE),
    torchvision("lraspp_mobilenet_v3_large", "LR-ASPP", "segmentation", 18, SCENE),
    torchvision(
        "raft_small", "RAFT", "geometry", 16, dict.fromkeys(("image1", "image2"), image(256))
    ),
    transformers(
        "depth_anything",
        "DPT",
        "geometry",
        17,
        "DepthAnythingForDepthEstimation",
        {"pixel_values": image(518)},
    ),
]

LANGUAGE_MODELS = [
    transformers(
        "distilbert",
        "BERT",
        "language",
        17,
        "DistilBertForQuestionAnswering",
        SENTENCE,
        hub="distilbert/distilbert-base-cased-distilled-squad",
    ),
    transformers(
        "roberta",
        "BERT",
        "language",
        20,
        "RobertaForSequenceClassification",
        SENTENCE,
        hub="FacebookAI/roberta-base",
    ),
    transformers("mobilebert", "MobileBERT", "language", 14, "MobileBertModel", SENTENCE),
    transformers(
        "distilgpt2", "GPT", "language", 14, "GPT2LMHeadModel", SENTENCE, "distilbert/distilgpt2"
    ),
    transformers(
        "smollm2",
        "Llama",
        "language",
        18,
        "LlamaForCausalLM",
        SENTENCE,
        hub="HuggingFaceTB/SmolLM2-135M-Instruct",
    ),
    transformers(
        "smollm2_opset23",
        "Llama",
        "language",
        23,
        "LlamaForCausalLM",
        {"input_ids": (1, 128)},
        hub="HuggingFaceTB/SmolLM2-135M-Instruct",
    ),
    transformers(
        "bart",
        "BART",
        "language",
        17,
        "BartModel",
        SENTENCE | {"decoder_input_ids": (1, 1)},
        hub="facebook/bart-large-cnn",
    ),
]

AUDIO_MODELS = [
    transformers(
        "whisper_tiny",
        "Whisper",
        "audio",
        18,
        "WhisperForConditionalGeneration",
        {"input_features": (1, 80, 3000), "decoder_input_ids": (1, 4)},
        hub="openai/whisper-tiny",
    ),
    transformers(
        "wav2vec2", "wav2vec", "audio", 14, "Wav2Vec2ForCTC", SPEECH, "facebook/wav2vec2-base-960h"
    ),
    transformers("conformer", "Conformer", "audio", 17, "Wav2Vec2ConformerModel", SPEECH),
    transformers("wavlm_xvector", "WavLM", "audio", 17, "WavLMForXVector", SPEECH),
    transformers(
        "ast", "AST", "audio", 18, "ASTForAudioClassification", {"input_values": (1, 1024, 128)}
    ),
]

GENERATORS = [
    diffusers(
        "ddpm_unet",
        "DDPM",
        17,
        "UNet2DModel",
        {"sample": image(32), "timestep": (1,)},
        block_out_channels=(128, 256, 256, 256),
        layers_per_block=1,
        downsample_padding=0,
        norm_eps=1e-6,
    ),
    diffusers("taesd", "TAESD", 18, "AutoencoderTiny", {"x": image(256)}),
]

PACKAGED = [
    *CLASSIFIERS,
    *VISION_TRANSFORMERS,
    *DENSE_PREDICTORS,
    *LANGUAGE_MODELS,
    *AUDIO_MODELS,
    *GENERATORS,
]
