# How oneDNN's sources are grouped into translation units.
#
# Most of a oneDNN file's compile time goes on the same headers, and upstream compiles every file
# even for a primitive that is switched off. So each row joins the files that it matches into one
# unit, and drops the unit unless a primitive under FOR is wanted.
# The first row that matches a file takes it; a file that no row matches compiles as upstream
# has it, as do those of a row marked APART. Where two files of a row define the same local name,
# LOCAL gives each its own; where that is not enough, the row is split.
#
# LEVEL is for files that compute nothing themselves: they emit machine code, choose a kernel or
# rewrite a graph, once for each primitive. The kernels that they emit are the same at any level.
#
# Patterns are matched from the start of the path under src/, without ".cpp".

# glibc warns of _FORTIFY_SOURCE without optimisation.
set(unoptimised "-O0$<SEMICOLON>-U_FORTIFY_SOURCE")
set(jit "cpu/[a-z]+64")
set(conv CONVOLUTION DECONVOLUTION)
set(norm BATCH_NORMALIZATION LAYER_NORMALIZATION GROUP_NORMALIZATION)

unit(common-gemm "common/gemm" APART)
unit(common-1 "common/[a-l]")
unit(common-2 "common/(matmul|memory|pooling|prelu|primitive)")
unit(common-3 "common/[q-u]")

unit(lists "cpu/.*_list$" APART LEVEL -O1)
unit(cpu "cpu/(b?float16|binary_injector_utils|cpu_concat|cpu_engine|cpu_sum|platform)"
     "cpu/(primitive_attr_postops|scale_utils|zero_point_utils|simple_concat|simple_sum)")
unit(reorder-f32 "cpu/reorder/cpu_reorder_regular_f32_f32")
unit(reorder-from-f32 "cpu/reorder/cpu_reorder_regular_f32")
# Together these would take over 5 GB for Arm.
unit(reorder-comp "cpu/reorder/cpu_reorder_comp" APART)
unit(reorder "cpu/reorder/")

unit(gemm "cpu/gemm/")
unit(gemm-driver "cpu/x64/gemm/gem")
unit(gemm-f32-generated "cpu/x64/gemm/f32/.*_kern_autogen" LEVEL ${unoptimised})
unit(gemm-bf16-generated "cpu/x64/gemm/bf16/.*_kern_autogen" LEVEL ${unoptimised})
unit(gemm-int8-generated "cpu/x64/gemm/s8x8s32/.*_kern_autogen" LEVEL ${unoptimised})
unit(gemm-f32-parts "cpu/x64/gemm/f32/.*_autogen" LEVEL ${unoptimised})

unit(jit "${jit}/(amx_tile|cpu_|jit_generator|utils/|jit_uni_convert|jit_uni_xf16_sum)"
     "${jit}/jit_avx512_(core_fp(8|16)cvt|core_scale|sparse)")
unit(injectors "${jit}/injectors/" LEVEL -O1)
unit(jit-reorder "${jit}/jit_uni_reorder")
unit(matmul-copy "${jit}/matmul/brgemm_matmul_(copy_utils|reorders|utils)" LEVEL -O1)
unit(brgemm "${jit}/brgemm/" LEVEL -O1)

unit(deconv-amx "${jit}/jit_avx512_core_amx_deconv" FOR ${conv})
unit(conv-amx "${jit}/jit_avx512_core_amx_.*conv" FOR ${conv})
unit(conv-avx512-bf16 "${jit}/jit_avx512_core_bf16_.*conv" FOR ${conv} LOCAL iterate)
unit(conv-avx512-int8 "${jit}/jit_avx512_core_x8s8s32x_.*conv" FOR ${conv} LOCAL iterate)
unit(conv-avx512 "${jit}/jit_avx512_common_.*conv" FOR ${conv} LOCAL iterate)
unit(conv-avx2 "${jit}/jit_(avx2|sse41)_.*conv" FOR ${conv} LOCAL iterate)
unit(conv-sve "${jit}/jit_sve_.*conv" FOR ${conv} LOCAL iterate)
unit(conv-int8 "${jit}/jit_uni_(x8s8s32x_.*conv|deconv)" FOR ${conv} LOCAL iterate)
unit(conv-depthwise "${jit}/jit_(uni_dw|brdgmm_dw|uni_ncsp)_conv" FOR ${conv} LOCAL iterate)
unit(deconv-brgemm "${jit}/jit_brgemm_deconv" FOR ${conv})
unit(conv-brgemm-backward "${jit}/jit_brgemm_conv_bwd" FOR ${conv})
unit(conv-brgemm "${jit}/jit_brgemm_(1x1_)?conv" FOR ${conv})
unit(conv-gemm "${jit}/(gemm_bf16|ip|jit_gemm_x8s8s32x)_conv" "${jit}/jit_transpose" FOR ${conv})
unit(conv-reference "cpu/[a-z0-9_]*conv" FOR ${conv})

unit(post-ops "${jit}/jit_brgemm_(post_ops|primitive_conf|transpose)"
     FOR ${conv} INNER_PRODUCT MATMUL RNN)
unit(gemm-post-ops "${jit}/jit_gemm_inner_product_utils" FOR INNER_PRODUCT MATMUL)
unit(inner-product-utils "${jit}/jit_brgemm_inner_product_utils" FOR INNER_PRODUCT)
unit(inner-product "${jit}/.*inner_product" FOR INNER_PRODUCT)
unit(inner-product-reference "cpu/[a-z0-9_]*inner_product" FOR INNER_PRODUCT MATMUL)
unit(matmul "${jit}/matmul/" FOR MATMUL)
unit(matmul-reference "cpu/matmul/" FOR MATMUL)
unit(rnn "${jit}/rnn/" FOR RNN)
unit(rnn-cells "cpu/rnn/(brgemm_)?cell" APART FOR RNN)
unit(rnn-postgemm "cpu/rnn/ref_postgemm" FOR RNN)
unit(rnn-reference "cpu/rnn/" FOR RNN)
unit(instance-normalization "${jit}/jit_uni_instance_normalization" FOR GROUP_NORMALIZATION)
unit(layer-normalization "${jit}/jit_uni_layer_normalization" FOR LAYER_NORMALIZATION)
unit(group-normalization "${jit}/jit_uni_group_normalization" FOR GROUP_NORMALIZATION)
unit(batch-normalization "${jit}/.*normalization" APART FOR BATCH_NORMALIZATION)
unit(normalization-reference "cpu/.*normalization" FOR ${norm})
unit(lrn-backward "${jit}/lrn/.*_bwd" FOR LRN)
unit(lrn "${jit}/lrn/" FOR LRN)
unit(pooling "${jit}/.*_pool" FOR POOLING LOCAL get_supported_bcast_strategies)
unit(prelu-reduction "${jit}/prelu/jit_prelu_reduction" FOR PRELU)
unit(prelu "${jit}/prelu/" FOR PRELU)
unit(resampling "${jit}/.*resampling" FOR RESAMPLING LOCAL impl_supports_datatype)
unit(binary "${jit}/jit_uni_binary" FOR BINARY LOCAL get_supported_postops_bcast_strategies)
unit(small "${jit}/(jit_uni_(eltwise|reduction|softmax)|shuffle/)"
     FOR ELTWISE REDUCTION SOFTMAX SHUFFLE LOCAL jit_args_t)
unit(pooling-reference "cpu/[a-z_]*(pooling|lrn)" FOR POOLING LRN)
unit(resampling-reference "cpu/[a-z_]*resampling" FOR RESAMPLING)
unit(small-reference "cpu/ref_" FOR BINARY ELTWISE PRELU REDUCTION SHUFFLE SOFTMAX LOCAL is_padding)

unit(graph-interface "graph/interface/" LEVEL -O1)
unit(graph-utils "graph/utils/" LEVEL -O1)
unit(graph-patterns "graph/backend/dnnl/patterns/" LOCAL check_attributes LEVEL -O1)
unit(graph-kernels "graph/backend/dnnl/kernels/")
unit(graph-passes "graph/backend/dnnl/passes/" LEVEL -O1)
unit(graph-platform "graph/backend/dnnl/platform" APART)
unit(graph-backend "graph/backend/dnnl/" LEVEL -O1)
