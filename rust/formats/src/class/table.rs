//! Every tokenizer class of transformers, and the remote ones that need more than their config.

use super::ClassTemplate::{BosAndEos, BosIfAsked, Fixed, Language, Roberta, Whisper};
use super::Pipeline::{
    AsStored, ByteLevel, Bytes, Clip, Ctc, Kimi, Marian, Residues, SentencePiece, WordPiece,
};
use super::Unnamed::{Always, Pegasus, Sentinels, Unless};
use super::{ClassTemplate, CleanUp, Edit, PieceLayout, Pipeline, TokenizerClass};
use crate::languages;
use crate::parts::regex;

const END_OF_TEXT: &str = "bos,eos,unk=<|endoftext|>";
const DEBERTA_ROLES: &str = "bos,cls=[CLS] eos,sep=[SEP] unk=[UNK] pad=[PAD] mask=[MASK]";
const T5_ROLES: &str = "eos=</s> unk=<unk> pad=<pad>";
const MADE_UP_WORDS: &str = "<madeupword0> <madeupword1> <madeupword2> <madeupword3> \
    <madeupword4> <madeupword5> <madeupword6>";

const CLASSIFY: ClassTemplate = Fixed("cls A sep", "cls A sep B:1 sep:1");
const ROBERTA: ClassTemplate = Fixed("cls A sep", "cls A sep sep B sep");
const T5: ClassTemplate = Fixed("A eos", "A eos B eos");

const GPT2: Pipeline = ByteLevel {
    regex: regex::GPT2,
    nfc: false,
};

const SPIECE: PieceLayout = PieceLayout {
    file: "spiece.model",
    first: "",
    replaced: 0,
    last: &[],
    clean_up: CleanUp::None,
};

/// fairseq's dictionary starts with four tokens of its own, which moves each piece up by one.
const FAIRSEQ: PieceLayout = PieceLayout {
    file: "sentencepiece.bpe.model",
    first: "<s> <pad> </s> <unk>",
    replaced: 3,
    ..SPIECE
};

/// fairseq's layout, with these lists of tokens after the pieces.
const fn fairseq_and(last: &'static [&'static str]) -> Pipeline {
    SentencePiece(PieceLayout { last, ..FAIRSEQ })
}

const BASE: TokenizerClass = TokenizerClass {
    names: "",
    model_types: "",
    pipeline: Pipeline::JsonOnly,
    roles: "",
    stripping: "",
    unnamed: Always(""),
    template: ClassTemplate::None,
    edit: Edit::PrefixSpace,
    pads_left: false,
    is_remote: false,
};

/// The special tokens of fairseq's masked models.
const MASKED: TokenizerClass = TokenizerClass {
    roles: "bos,cls=<s> eos,sep=</s> unk=<unk> pad=<pad> mask=<mask>",
    stripping: "<mask",
    ..BASE
};

const LLAMA: TokenizerClass = TokenizerClass {
    pipeline: SentencePiece(PieceLayout {
        file: "tokenizer.model",
        ..SPIECE
    }),
    roles: "bos=<s> eos=</s> unk=<unk>",
    template: BosAndEos { bos: true },
    pads_left: true,
    ..BASE
};

pub static CLASSES: &[TokenizerClass] = &[
    // WordPiece
    TokenizerClass {
        names: "Bert ConvBert DistilBert DPRContextEncoder DPRQuestionEncoder Electra \
            LayoutLM Lxmert MobileBert Realm RetriBert SqueezeBert",
        model_types: "align bark bert blip bros chinese_clip ernie git grounding-dino \
            megatron-bert mm-grounding-dino nezha qdqbert tvp vilt visual_bert \
            flava nomic_bert convbert distilbert dpr electra layoutlm lxmert \
            mobilebert realm retribert squeezebert",
        pipeline: WordPiece,
        edit: Edit::Bert { han: true },
        roles: "cls=[CLS] sep=[SEP] unk=[UNK] pad=[PAD] mask=[MASK]",
        template: CLASSIFY,
        ..BASE
    },
    TokenizerClass {
        names: "Funnel",
        model_types: "funnel",
        pipeline: WordPiece,
        edit: Edit::Bert { han: true },
        roles: "bos=<s> eos=</s> cls=<cls> sep=<sep> unk=<unk> pad=<pad> mask=<mask>",
        template: Fixed("cls:2 A sep", "cls:2 A sep B:1 sep:1"),
        ..BASE
    },
    TokenizerClass {
        names: "MPNet",
        model_types: "mpnet",
        pipeline: WordPiece,
        edit: Edit::Bert { han: false },
        roles: "bos,cls=<s> eos,sep=</s> unk=[UNK] pad=<pad> mask=<mask>",
        stripping: "<mask",
        template: Roberta,
        ..BASE
    },
    // BPE from vocab.json and merges.txt
    TokenizerClass {
        names: "GPT2 CodeGen",
        model_types: "blip-2 dbrx emu3 exaone4 flex_olmo gpt2 gpt_bigcode gpt_neo gptj \
            granite granitemoe granitemoehybrid granitemoeshared instructblip \
            instructblipvideo minimax olmo3 opt starcoder2 hyperclovax_vision_v2 \
            jais2 codegen phi",
        pipeline: GPT2,
        roles: END_OF_TEXT,
        template: BosIfAsked,
        ..BASE
    },
    TokenizerClass {
        names: "GPTNeoX",
        model_types: "falcon_mamba gpt_neox mamba mamba2 mpt olmo olmo2 olmoe rwkv stablelm \
            xlstm",
        pipeline: ByteLevel {
            regex: regex::GPT2,
            nfc: true,
        },
        roles: END_OF_TEXT,
        template: BosAndEos { bos: false },
        ..BASE
    },
    TokenizerClass {
        names: "Qwen2",
        model_types: "colqwen2 internvl qwen2 qwen2_5_omni qwen2_5_vl qwen2_audio qwen2_moe \
            qwen2_vl qwen3 qwen3_moe qwen3_next qwen3_omni_moe qwen3_vl \
            qwen3_vl_moe audioflamingo3 cosmos3_omni dots3_note fun_asr_nano \
            hunyuan_vl lighton_ocr llava_onevision1_5 moss_transcribe_diarize \
            ovis2 qianfan_ocr qwen3_asr vibevoice",
        pipeline: ByteLevel {
            regex: regex::QWEN2,
            nfc: true,
        },
        roles: "eos,unk,pad=<|endoftext|>",
        ..BASE
    },
    TokenizerClass {
        names: "Qwen3_5",
        model_types: "qwen3_5 qwen3_5_moe qwen3_5_moe_text qwen3_5_text qwen4 qwen4_exp \
            qwen4_moe qwen4_moe_text qwen4_text",
        pipeline: ByteLevel {
            regex: regex::QWEN35,
            nfc: true,
        },
        roles: "eos,unk,pad=<|endoftext|>",
        edit: Edit::Regex(regex::QWEN35),
        ..BASE
    },
    TokenizerClass {
        names: "Roberta Bart LED Longformer Mvp",
        model_types: "bridgetower clap data2vec-text ibert mega mra roberta \
            roberta-prelayernorm bart florence2 led longformer mvp",
        pipeline: GPT2,
        template: Roberta,
        ..MASKED
    },
    TokenizerClass {
        names: "Deberta",
        model_types: "deberta",
        pipeline: GPT2,
        roles: DEBERTA_ROLES,
        stripping: "<mask",
        template: CLASSIFY,
        ..BASE
    },
    TokenizerClass {
        names: "Whisper",
        model_types: "whisper",
        pipeline: GPT2,
        roles: END_OF_TEXT,
        template: Whisper,
        ..BASE
    },
    TokenizerClass {
        names: "CLIP",
        model_types: "aimv2 clip clipseg groupvit omdet-turbo oneformer owlv2 owlvit xclip \
            sam3 sam3_video",
        pipeline: Clip,
        roles: "bos=<|startoftext|> eos,unk,pad=<|endoftext|>",
        template: ClassTemplate::Clip,
        ..BASE
    },
    // SentencePiece
    TokenizerClass {
        names: "XLMRoberta",
        model_types: "kosmos-2 metaclip_2 xlm-roberta xlm-roberta-xl xmod gte \
            jina_embeddings_v3 trocr",
        pipeline: fairseq_and(&["<mask>"]),
        template: ROBERTA,
        ..MASKED
    },
    TokenizerClass {
        names: "Camembert",
        model_types: "camembert",
        pipeline: SentencePiece(PieceLayout {
            first: "<s>NOTUSED <pad> </s>NOTUSED <unk> <unk>NOTUSED",
            replaced: 1,
            last: &["<mask>"],
            ..FAIRSEQ
        }),
        unnamed: Unless("<s>NOTUSED </s>NOTUSED <unk>NOTUSED"),
        template: ROBERTA,
        ..MASKED
    },
    TokenizerClass {
        names: "MBart",
        model_types: "mbart",
        pipeline: fairseq_and(&[languages::MBART, "<mask>"]),
        unnamed: Always(languages::MBART),
        template: Language {
            default: "en_XX",
            is_first: false,
        },
        ..MASKED
    },
    TokenizerClass {
        names: "MBart50",
        model_types: "mbart50",
        pipeline: fairseq_and(&[languages::MBART50, "<mask>"]),
        roles: "cls=<s> eos,sep=</s> unk=<unk> pad=<pad> mask=<mask>",
        stripping: "<mask",
        unnamed: Always(languages::MBART50),
        template: Language {
            default: "en_XX",
            is_first: true,
        },
        ..BASE
    },
    TokenizerClass {
        names: "Nllb",
        model_types: "nllb nllb-moe",
        pipeline: SentencePiece(FAIRSEQ),
        unnamed: Unless(languages::NLLB),
        template: Language {
            default: "eng_Latn",
            is_first: true,
        },
        ..MASKED
    },
    TokenizerClass {
        names: "XGLM",
        model_types: "xglm",
        pipeline: fairseq_and(&[MADE_UP_WORDS]),
        roles: "bos,cls=<s> eos,sep=</s> unk=<unk> pad=<pad>",
        unnamed: Always(MADE_UP_WORDS),
        template: Fixed("sep A", "sep A sep sep B"),
        ..BASE
    },
    TokenizerClass {
        names: "T5 MT5",
        model_types: "longt5 musicgen musicgen_melody pix2struct switch_transformers t5 umt5 \
            mt5",
        pipeline: SentencePiece(SPIECE),
        roles: T5_ROLES,
        unnamed: Sentinels(100),
        template: T5,
        edit: Edit::T5Spaces,
        ..BASE
    },
    TokenizerClass {
        names: "Albert",
        model_types: "albert nystromformer yoso",
        pipeline: SentencePiece(PieceLayout {
            clean_up: CleanUp::Xlnet { lowercase: true },
            ..SPIECE
        }),
        roles: "bos,cls=[CLS] eos,sep=[SEP] unk=<unk> pad=<pad> mask=[MASK]",
        stripping: "<mask",
        template: CLASSIFY,
        ..BASE
    },
    TokenizerClass {
        names: "XLNet",
        model_types: "xlnet",
        pipeline: SentencePiece(PieceLayout {
            clean_up: CleanUp::Xlnet { lowercase: false },
            ..SPIECE
        }),
        roles: "bos=<s> eos=</s> unk=<unk> sep=<sep> pad=<pad> cls=<cls> mask=<mask>",
        stripping: "<mask",
        unnamed: Unless("<eop> <eod>"),
        template: Fixed("A sep cls:2", "A sep B:1 sep:1 cls:2"),
        pads_left: true,
        ..BASE
    },
    TokenizerClass {
        names: "DebertaV2",
        model_types: "deberta-v2",
        pipeline: SentencePiece(PieceLayout {
            file: "spm.model",
            clean_up: CleanUp::Deberta,
            ..SPIECE
        }),
        roles: DEBERTA_ROLES,
        template: CLASSIFY,
        ..BASE
    },
    TokenizerClass {
        names: "Llama",
        model_types: "arcee aria chameleon colpali deepseek_v2 deepseek_v3 deepseek_vl \
            deepseek_vl_hybrid diffllama ernie4_5 ernie4_5_moe idefics idefics2 \
            idefics3 jamba janus jetmoe llama llama4 llama4_text llava llava_next \
            llava_next_video llava_onevision ministral mistral mistral3 mixtral \
            mllama paligemma persimmon phi3 phimoe video_llava vipllava zamba \
            zamba2",
        edit: Edit::LlamaSpaces,
        ..LLAMA
    },
    TokenizerClass {
        names: "CodeLlama",
        model_types: "code_llama",
        unnamed: Always("▁<PRE> ▁<MID> ▁<SUF> ▁<EOT>"),
        edit: Edit::Infilling,
        ..LLAMA
    },
    TokenizerClass {
        names: "Gemma",
        model_types: "gemma gemma2 gemma3 gemma3_text gemma3n gemma3n_text recurrent_gemma \
            shieldgemma2 siglip2 t5gemma diffusion_gemma zaya",
        roles: "bos=<bos> eos=<eos> unk=<unk> pad=<pad>",
        ..LLAMA
    },
    TokenizerClass {
        names: "InternLM2 InternLM InternLM3",
        model_types: "internlm internlm2 internlm3",
        roles: "bos=<s> eos,pad=</s> unk=<unk>",
        pads_left: false,
        is_remote: true,
        ..LLAMA
    },
    TokenizerClass {
        names: "Marian",
        model_types: "marian",
        pipeline: Marian,
        roles: T5_ROLES,
        template: Fixed("A eos", "A B eos"),
        ..BASE
    },
    // Bytes, characters and ranks
    TokenizerClass {
        names: "ByT5",
        model_types: "byt5",
        pipeline: Bytes,
        roles: T5_ROLES,
        stripping: "<eos> <unk> <pad>",
        unnamed: Sentinels(125),
        template: T5,
        ..BASE
    },
    TokenizerClass {
        names: "Esm",
        model_types: "esm",
        pipeline: Residues,
        roles: "cls=<cls> eos=<eos> unk=<unk> pad=<pad> mask=<mask>",
        template: Fixed("cls A eos", "cls A eos B eos"),
        ..BASE
    },
    TokenizerClass {
        names: "Wav2Vec2CTC Wav2Vec2",
        model_types: "data2vec-audio hubert wav2vec2 wav2vec2-bert wav2vec2-conformer \
            unispeech unispeech-sat",
        pipeline: Ctc,
        roles: "bos=<s> eos=</s> unk=<unk> pad=<pad>",
        ..BASE
    },
    TokenizerClass {
        names: "TikToken",
        model_types: "kimi_k2",
        pipeline: Kimi,
        roles: "bos=[BOS] eos=[EOS]",
        is_remote: true,
        ..BASE
    },
    // Whatever the files hold
    TokenizerClass {
        names: "PreTrained",
        model_types: "bitnet blt csm falcon glm glm4 glm4_moe glm4v glm4v_moe gpt_oss helium \
            kosmos-2.5 modernbert moonshine moshi nemotron pixtral smollm3 voxtral",
        pipeline: AsStored,
        ..BASE
    },
    TokenizerClass {
        names: "TokenizersBackend",
        pipeline: AsStored,
        edit: Edit::AskedSpace,
        ..BASE
    },
    // Only with a tokenizer.json
    TokenizerClass {
        names: "BigBird",
        model_types: "big_bird",
        roles: "bos=<s> eos=</s> unk=<unk> sep=[SEP] pad=<pad> cls=[CLS] mask=[MASK]",
        stripping: "bos eos unk sep pad cls <mask",
        ..BASE
    },
    TokenizerClass {
        names: "Blenderbot",
        model_types: "blenderbot",
        template: Roberta,
        ..MASKED
    },
    TokenizerClass {
        names: "FNet",
        model_types: "fnet",
        roles: "unk=<unk> sep=[SEP] pad=<pad> cls=[CLS] mask=[MASK]",
        stripping: "sep cls <mask",
        ..BASE
    },
    TokenizerClass {
        names: "Pegasus",
        model_types: "bigbird_pegasus pegasus pegasus_x",
        roles: "eos=</s> unk=<unk> pad=<pad> mask=<mask_2>",
        unnamed: Pegasus,
        ..BASE
    },
    TokenizerClass {
        names: "Bloom",
        model_types: "bloom",
        roles: "bos=<s> eos=</s> unk=<unk> pad=<pad>",
        edit: Edit::NestedSpace,
        ..BASE
    },
    TokenizerClass {
        names: "Cohere",
        model_types: "aya_vision cohere cohere2",
        roles: "bos=<BOS_TOKEN> eos=<|END_OF_TURN_TOKEN|> unk=<UNK>",
        template: BosAndEos { bos: true },
        edit: Edit::NestedSpace,
        pads_left: true,
        ..BASE
    },
    TokenizerClass {
        names: "Siglip2",
        roles: "bos=<bos> eos=<eos> unk=<unk> pad=<pad> mask=<mask>",
        edit: Edit::Lowercase,
        pads_left: true,
        ..BASE
    },
];

/// The other classes that transformers can save as a tokenizer.json, each with its model types.
pub const CONVERTIBLE_NAMES: &str = "Barthez:barthez DPRReader Ergo:ergo \
    Esmc:esmc:esmfold2 Herbert:herbert Lasr:lasr_ctc:lasr_encoder \
    LayoutLMv2:layoutlmv2 LayoutLMv3:layoutlmv3:lilt LayoutXLM:layoutxlm \
    MarkupLM:markuplm Nougat:nougat:pp_formulanet OpenAIGPT:openai-gpt \
    Parakeet:parakeet:parakeet_ctc:parakeet_rnnt:parakeet_tdt:granite_speech5_ctc \
    Parakeet:nemotron3_5_asr:nemotron_asr_streaming:omniasr_ctc \
    Reformer:reformer RemBert:rembert \
    SeamlessM4T:seamless_m4t:seamless_m4t_v2 Splinter:splinter Tipsv2:tipsv2 \
    Udop:udop VideoPrism:videoprism";

pub static CONVERTIBLE: TokenizerClass = TokenizerClass {
    edit: Edit::AskedSpace,
    ..BASE
};

/// The classes whose behaviour is Python code, each with its model types.
pub const PYTHON_NAMES: &str = "Bartpho:bartpho Basic BertGeneration:bert-generation \
    BertJapanese:bert-japanese Bertweet:bertweet BioGpt:biogpt \
    BlenderbotSmall:blenderbot-small Canine:canine Character Clvp:clvp Cpm:cpm \
    CpmAnt:cpmant CTRL:ctrl Dia:dia ErnieM:ernie_m \
    FastSpeech2Conformer:fastspeech2_conformer Flaubert:flaubert FSMT:fsmt \
    GPTNeoXJapanese:gpt_neox_japanese GPTSanJapanese:gptsan-japanese \
    GPTSw3:gpt-sw3 Jukebox:jukebox Luke:luke M2M100:m2m_100 Mecab Mgpstr:mgp-str \
    MistralCommon MistralCommonBackend MLuke:mluke MyT5:myt5 Perceiver:perceiver \
    Phobert:phobert PLBart:plbart Pop2Piano ProphetNet:prophetnet PythonBackend \
    Rag:rag RoCBert:roc_bert RoFormer:roformer Siglip:siglip \
    Speech2Text:speech_to_text Speech2Text2:speech_to_text_2 SpeechT5:speecht5 \
    Tapas:tapas Tapex:tapex TransfoXL:transfo-xl Vits:vits \
    Wav2Vec2PhonemeCTC:wav2vec2_phoneme Wordpiece XLM:xlm \
    XLMProphetNet:xlm-prophetnet SentencePieceBackend";

pub static PYTHON: TokenizerClass = TokenizerClass {
    pipeline: Pipeline::Python,
    edit: Edit::AskedSpace,
    ..BASE
};

/// A class that only a model's own code defines.
pub static REMOTE: TokenizerClass = TokenizerClass {
    pipeline: AsStored,
    edit: Edit::AskedSpace,
    is_remote: true,
    ..BASE
};

/// What a folder gets that names no class.
pub static UNNAMED: TokenizerClass = TokenizerClass {
    pipeline: AsStored,
    edit: Edit::AskedSpace,
    ..BASE
};
