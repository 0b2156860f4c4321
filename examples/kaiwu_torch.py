"""A realm policy on Kaiwu's 10,808 values as a PyTorch module, which needs no sparring.

    python examples/kaiwu_torch.py runs/small/policy.safetensors model.ckpt-1.pkl

That saves its `state_dict`, and prints the line that builds the `Policy` to load it into.
"""

import argparse
import json
from pathlib import Path

import torch
from torch import nn

VECTOR, LAYERS, SIDE, ACTIONS = 404, 4, 51, 16


class Policy(nn.Module):
    """From `[batch, 10808]` features to a logit or a value for each of the 16 actions."""

    def __init__(self, convolutions, hidden, activation, layer_norm, normalise):
        super().__init__()
        self.sight, channels, side = nn.Sequential(), LAYERS, SIDE
        for filters, size, stride in convolutions:
            # Zeros go below and to the right, just enough for every pixel to be seen.
            pad = size - side if size > side else (size - side) % stride
            self.sight.append(nn.ZeroPad2d((0, pad, 0, pad)))
            self.sight.extend([nn.Conv2d(channels, filters, size, stride), nn.ReLU()])
            channels, side = filters, (side + pad - size) // stride + 1
        self.layers, width = nn.Sequential(), channels * side * side + VECTOR
        for size in hidden:
            self.layers.append(nn.Linear(width, size))
            if layer_norm:
                self.layers.append(nn.LayerNorm(size, elementwise_affine=False))
            self.layers.append(nn.Tanh() if activation == "tanh" else nn.ReLU())
            width = size
        self.layers.append(nn.Linear(width, ACTIONS))
        self.normalise = normalise
        self.register_buffer("mean", torch.zeros(VECTOR))
        self.register_buffer("variance", torch.ones(VECTOR))

    def forward(self, features):
        vector, layers = features[:, :VECTOR], features[:, VECTOR:]
        if self.normalise:
            vector = ((vector - self.mean) / (self.variance + 1e-8).sqrt()).clamp(-10, 10)
        seen = self.sight(layers.reshape(-1, LAYERS, SIDE, SIDE)).permute(0, 2, 3, 1)
        return self.layers(torch.cat([seen.flatten(1), vector], 1))

    def act(self, features, legal_act):
        """`legal_act` is the platform's `[batch, 2]`: whether walking and flash are allowed."""
        legal = legal_act.bool().repeat_interleave(ACTIONS // 2, 1)
        return self(features).masked_fill(~legal, -torch.inf).argmax(1)


def load(path):
    """A policy file as a module, and the arguments that built it."""
    from safetensors import safe_open  # The platform needs only the class above.

    with safe_open(path, "pt") as file:
        header, names = json.loads(file.metadata()["header"]), file.keys()
        prefix = f"policies.{header['groups'][0]['name']}."
        own = {name.removeprefix(prefix).removeprefix("net."): name for name in names}
        arrays = {short: file.get_tensor(name) for short, name in own.items()}
    net, fields = header["net"], header["groups"][0]["observation"]
    if [field["shape"] for field in fields] != [[VECTOR], [SIDE, SIDE, LAYERS]]:
        raise SystemExit(f"{path} was not trained with game.observation=kaiwu.")
    if net["frames"] > 1 or net["memory"] not in ("none", False) or net.get("last_action"):
        raise SystemExit(f"{path} remembers earlier steps. Export it to ONNX instead.")
    if not net["shared"] or net.get("normalise_pictures"):
        raise SystemExit(f"{path} has layers that this example lacks. Export it to ONNX instead.")
    settings = {"convolutions": net.get("convolutions", [[32, 8, 4], [64, 4, 2], [64, 3, 1]])}
    settings |= {key: net[key] for key in ("hidden", "activation", "layer_norm", "normalise")}
    policy = Policy(**settings)
    # A dueling head's baseline is left out: it adds the same to the value of every action.
    dense = [f"trunk.layers.{depth}" for depth in range(len(net["hidden"]))]
    dense.append("output" if "output.weight" in arrays else "head.output")
    with torch.no_grad():
        for depth, layer in enumerate(policy.sight[1::3]):
            layer.weight.copy_(arrays[f"trunk.sight.stacks.0.{depth}.kernel"].permute(3, 2, 0, 1))
            layer.bias.copy_(arrays[f"trunk.sight.stacks.0.{depth}.bias"])
        linear = [layer for layer in policy.layers if isinstance(layer, nn.Linear)]
        for name, layer in zip(dense, linear, strict=True):
            layer.weight.copy_(arrays[f"{name}.weight"].T)
            layer.bias.copy_(arrays[f"{name}.bias"])
        if net["normalise"]:
            policy.mean.copy_(arrays["senses.moments.mean"])
            policy.variance.copy_(arrays["senses.moments.variance"])
    return policy.eval(), settings


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("policy", help="a policy.safetensors")
    parser.add_argument("out", help="a new file for the state_dict")
    options = parser.parse_args()
    policy, settings = load(options.policy)
    with Path(options.out).open("xb") as out:
        torch.save(policy.state_dict(), out)
    print(f"policy = Policy(**{settings})")
