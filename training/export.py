"""Write a trained network as the ONNX file that warmer ships."""

import io
import warnings

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper

INPUTS = ["y", "variance", "guide", "spectrum"]


def export(network, path):
    """Constants are folded, and stored in half precision to keep the file under a megabyte."""
    image = torch.randn(2, 1, 32, 48)
    example = (image, 1 + image.abs(), image.flip(2), 0.5 + torch.rand(2, 1, 16, 16))
    sizes = {name: {0: "batch", 2: "height", 3: "width"} for name in (*INPUTS[:3], "u")}
    traced = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            example,
            traced,
            input_names=INPUTS,
            output_names=["u"],
            dynamic_axes=sizes | {"spectrum": {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(traced.getvalue(), options)

    model = onnx.load(path)
    for tensor in model.graph.initializer:
        if (values := numpy_helper.to_array(tensor)).dtype == np.float32 and values.size > 1000:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    del model.graph.value_info[:]
    used = [entry for entry in model.opset_import if entry.domain == ""]
    del model.opset_import[:]
    model.opset_import.extend(used)
    onnx.save(model, path)

    feed = {name: value.numpy() for name, value in zip(INPUTS, example, strict=True)}
    (result,) = onnxruntime.InferenceSession(path).run(None, feed)
    np.testing.assert_allclose(result, network(*example).detach(), atol=0.02)
