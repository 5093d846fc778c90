"""Image networks that Gluon's model zoo lacks, as symbols. Each is a function of its input."""

from typing import Any

from mxnet import sym


def conv(x: Any, filters: int, size: int = 1, stride: int = 1, **more: Any) -> Any:
    """A square convolution, padded to keep the size unless `pad` is given."""
    more.setdefault("pad", (size // 2 * more.get("dilate", (1,))[0],) * 2)
    return sym.Convolution(x, num_filter=filters, kernel=(size,) * 2, stride=(stride,) * 2, **more)


def norm(x: Any) -> Any:
    return sym.BatchNorm(x, fix_gamma=False)


def unit(x: Any, filters: int, size: int = 1, stride: int = 1, **more: Any) -> Any:
    return norm(conv(x, filters, size, stride, no_bias=True, **more))


def deconv(x: Any, filters: int, size: int) -> Any:
    window = {"kernel": (size,) * 2, "stride": (2, 2), "pad": ((size - 1) // 2,) * 2}
    return sym.Deconvolution(x, num_filter=filters, **window)


def pool(x: Any, size: int = 2, kind: str = "max") -> Any:
    window = {"kernel": (size,) * 2, "stride": (2, 2), "pad": ((size - 1) // 2,) * 2}
    return sym.Pooling(x, pool_type=kind, **window)


def average(x: Any) -> Any:
    return sym.Pooling(x, global_pool=True, pool_type="avg", kernel=(1, 1))


def classifier(x: Any) -> Any:
    return sym.FullyConnected(average(x), num_hidden=1000)


def swish(x: Any) -> Any:
    return x * sym.sigmoid(x)


def hard_sigmoid(x: Any) -> Any:
    return sym.clip(x + 3, 0, 6) / 6


def hard_swish(x: Any) -> Any:
    return x * hard_sigmoid(x)


def excited(x: Any, width: int, narrow: int, act: Any = sym.relu, gate: Any = sym.sigmoid) -> Any:
    """Squeeze-and-excitation."""
    return sym.broadcast_mul(x, gate(conv(act(conv(average(x), narrow)), width)))


def shuffled(x: Any, groups: int) -> Any:
    return x.reshape((0, -4, groups, -1, -2)).swapaxes(1, 2).reshape((0, -3, -2))


def efficientnet_b0(x: Any) -> Any:
    x, width = swish(unit(x, 32, 3, 2)), 32
    stages = [(16, 3, 1, 1), (24, 3, 2, 2), (40, 5, 2, 2), (80, 3, 2, 3), (112, 5, 1, 3)]
    for filters, size, first_stride, blocks in [*stages, (192, 5, 2, 4), (320, 3, 1, 1)]:
        for stride in (first_stride, *[1] * (blocks - 1)):
            wide = width if filters == 16 else 6 * width
            y = x if wide == width else swish(unit(x, wide))
            y = swish(unit(y, wide, size, stride, num_group=wide))
            y = unit(excited(y, wide, width // 4, swish), filters)
            x, width = x + y if width == filters else y, filters
    return classifier(swish(unit(x, 1280)))


def mobilenet_v3(x: Any) -> Any:
    """MobileNetV3-Large."""
    wides = (16, 64, 72, 72, 120, 120, 240, 200, 184, 184, 480, 672, 672, 960, 960)
    outs = (16, 24, 24, 40, 40, 40, 80, 80, 80, 80, 112, 112, 160, 160, 160)
    x, width = hard_swish(unit(x, 16, 3, 2)), 16
    for i, (wide, filters) in enumerate(zip(wides, outs, strict=True)):
        act, size = sym.relu if i < 6 else hard_swish, 5 if filters in (40, 160) else 3
        y = act(unit(x, wide)) if i else x
        y = act(unit(y, wide, size, 2 if i in (1, 3, 6, 12) else 1, num_group=wide))
        if filters in (40, 112, 160):
            y = excited(y, wide, wide // 4, gate=hard_sigmoid)
        y = unit(y, filters)
        x, width = x + y if width == filters else y, filters
    return classifier(hard_swish(conv(average(hard_swish(unit(x, 960))), 1280)))


def resnext50(x: Any) -> Any:
    x = pool(sym.relu(unit(x, 64, 7, 2)), 3)
    for stage, blocks in enumerate((3, 4, 6, 3)):
        for block in range(blocks):
            width, stride = 128 << stage, 2 if stage and not block else 1
            y = sym.relu(unit(sym.relu(unit(x, width)), width, 3, stride, num_group=32))
            x = sym.relu(unit(y, 2 * width) + (x if block else unit(x, 2 * width, 1, stride)))
    return classifier(x)


def regnet_y(x: Any) -> Any:
    """RegNetY-1.6GF, whose groups have 24 channels."""
    x = sym.relu(unit(x, 32, 3, 2))
    for width, blocks in ((48, 2), (120, 6), (336, 17), (888, 2)):
        for block in range(blocks):
            y = unit(sym.relu(unit(x, width)), width, 3, 1 if block else 2, num_group=width // 24)
            y = unit(excited(sym.relu(y), width, width // 4), width)
            x = sym.relu(y + (x if block else unit(x, width, 1, 2)))
    return classifier(x)


def shufflenet_v1(x: Any) -> Any:
    x, width = pool(sym.relu(unit(x, 24, 3, 2)), 3), 24
    for filters, blocks in ((240, 4), (480, 8), (960, 4)):
        for block in range(blocks):
            narrow = filters // 4
            y = shuffled(sym.relu(unit(x, narrow, num_group=1 if width == 24 else 3)), 3)
            y = unit(y, narrow, 3, 1 if block else 2, num_group=narrow)
            y = unit(y, filters if block else filters - width, num_group=3)
            x, width = sym.relu(x + y if block else sym.concat(pool(x, 3, "avg"), y)), filters
    return classifier(x)


def shufflenet_v2(x: Any) -> Any:
    x, width = pool(sym.relu(unit(x, 24, 3, 2)), 3), 24
    for half, blocks in ((58, 4), (116, 8), (232, 4)):
        for block in range(blocks):
            if block:
                kept, y = sym.split(x, 2)
            else:
                kept, y = sym.relu(unit(unit(x, width, 3, 2, num_group=width), half)), x
            y = unit(sym.relu(unit(y, half)), half, 3, 1 if block else 2, num_group=half)
            x, width = shuffled(sym.concat(kept, sym.relu(unit(y, half))), 2), 2 * half
    return classifier(sym.relu(unit(x, 1024)))


def iresnet18(x: Any) -> Any:
    """The face embedding network of ArcFace: PReLU, and a BatchNorm before each block."""
    x = sym.LeakyReLU(unit(x, 64, 3), act_type="prelu")
    for width in (64, 128, 256, 512):
        for stride in (2, 1):
            y = unit(sym.LeakyReLU(unit(norm(x), width, 3), act_type="prelu"), width, 3, stride)
            x = y + (x if stride == 1 else unit(x, width, 1, 2))
    return norm(sym.FullyConnected(norm(x), num_hidden=512))


def googlenet(x: Any) -> Any:
    """The first three blocks of GoogLeNet, after its two LRN layers."""

    def path(y: Any, *layers: tuple[int, int]) -> Any:
        for filters, size in layers:
            y = sym.relu(conv(y, filters, size))
        return y

    x = sym.LRN(pool(sym.relu(conv(x, 64, 7, 2)), 3), nsize=5, knorm=2)
    x = pool(sym.LRN(path(x, (64, 1), (192, 3)), nsize=5, knorm=2), 3)
    blocks = (64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64), (192, 96, 208, 16, 48, 64)
    for one, to_three, three, to_five, five, pooled in blocks:
        x = pool(x, 3) if one == 192 else x
        x = sym.concat(
            path(x, (one, 1)),
            path(x, (to_three, 1), (three, 3)),
            path(x, (to_five, 1), (five, 5)),
            path(sym.Pooling(x, kernel=(3, 3), pad=(1, 1)), (pooled, 1)),
        )
    return classifier(x)


def unet(x: Any) -> Any:
    def twice(y: Any, filters: int) -> Any:
        return sym.relu(unit(sym.relu(unit(y, filters, 3)), filters, 3))

    def level(y: Any, width: int) -> Any:
        y = twice(y, width)
        if width == 256:
            return y
        return twice(sym.concat(y, deconv(level(pool(y), 2 * width), width, 2)), width)

    return conv(level(x, 32), 2)


def style_transfer(x: Any) -> Any:
    """Johnson's network: reflection padding, InstanceNorm and upsampling."""

    def layer(y: Any, filters: int, size: int, stride: int = 1) -> Any:
        y = sym.pad(y, mode="reflect", pad_width=(0,) * 4 + (size // 2,) * 4)
        return conv(y, filters, size, stride, pad=(0, 0))

    for shape in ((32, 9), (64, 3, 2), (128, 3, 2)):
        x = sym.relu(sym.InstanceNorm(layer(x, *shape)))
    for _ in range(5):
        x = x + sym.InstanceNorm(layer(sym.relu(sym.InstanceNorm(layer(x, 128, 3))), 128, 3))
    for filters in (64, 32):
        x = sym.UpSampling(x, scale=2, sample_type="nearest")
        x = sym.relu(sym.InstanceNorm(layer(x, filters, 3)))
    return layer(x, 3, 9)


def dcgan(x: Any) -> Any:
    """The generator, from a vector to 64 x 64 pixels."""
    x = sym.relu(norm(sym.FullyConnected(x, num_hidden=8192).reshape((0, 512, 4, 4))))
    for filters in (256, 128, 64):
        x = sym.relu(norm(deconv(x, filters, 4)))
    return sym.tanh(deconv(x, 3, 4))


def tiny_yolo(x: Any) -> Any:
    """YOLOv3-tiny, with its boxes decoded but not suppressed."""

    def leaky(y: Any, filters: int, size: int) -> Any:
        return sym.LeakyReLU(unit(y, filters, size), slope=0.1)

    def head(y: Any, filters: int) -> Any:
        rows = conv(leaky(y, filters, 3), 255).transpose((0, 2, 3, 1)).reshape((0, -1, 85))
        centre, size, scores = (rows.slice_axis(2, *part) for part in ((0, 2), (2, 4), (4, 85)))
        return sym.concat(sym.sigmoid(centre), sym.exp(size * 0.1), sym.sigmoid(scores), dim=2)

    for filters in (16, 32, 64, 128):
        x = pool(leaky(x, filters, 3))
    fine = leaky(x, 256, 3)
    coarse = leaky(leaky(leaky(pool(fine), 512, 3), 1024, 3), 256, 1)
    raised = sym.UpSampling(leaky(coarse, 128, 1), scale=2, sample_type="nearest")
    return sym.concat(head(coarse, 512), head(sym.concat(raised, fine), 256), dim=1)


def ssd(x: Any) -> Any:
    """SSD on MobileNet: each anchor's class probabilities and offsets."""
    x, width, maps = sym.relu(unit(x, 32, 3, 2)), 32, []
    for i, filters in enumerate((64, 128, 128, 256, 256, *[512] * 6, 1024, 1024)):
        x = sym.relu(unit(x, width, 3, 2 if i in (1, 3, 5, 11) else 1, num_group=width))
        x, width = sym.relu(unit(x, filters)), filters
        maps += [x] if i in (10, 12) else []
    for filters in (512, 256, 256):
        maps.append(sym.relu(unit(sym.relu(unit(maps[-1], filters // 2)), filters, 3, 2)))

    def per_anchor(columns: int) -> Any:
        heads = (conv(one, 6 * columns, 3).transpose((0, 2, 3, 1)).flatten() for one in maps)
        return sym.concat(*heads).reshape((0, -1, columns))

    return sym.concat(sym.softmax(per_anchor(21)), per_anchor(4), dim=2)


def volume_unit(x: Any, filters: int, kernel: tuple[int, ...], stride: int = 1) -> Any:
    window = {"kernel": kernel, "stride": (stride,) * 3, "pad": tuple(k // 2 for k in kernel)}
    return norm(sym.Convolution(x, num_filter=filters, no_bias=True, **window))


def c3d(x: Any) -> Any:
    for filters in (32, 64, 128, 256):
        x = sym.relu(volume_unit(x, filters, (3, 3, 3)))
        x = sym.Pooling(x, kernel=(2, 2, 2), stride=(2, 2, 2))
    return sym.FullyConnected(x, num_hidden=101)


def r2plus1d(x: Any) -> Any:
    """A video ResNet whose convolutions are each split into a spatial and a temporal one."""

    def split(y: Any, filters: int, stride: int = 1) -> Any:
        y = sym.relu(volume_unit(y, filters * 9 // 4, (1, 3, 3), stride))
        return volume_unit(y, filters, (3, 1, 1))

    for filters in (32, 64, 128):
        x = sym.relu(split(x, filters, 2))
        x = sym.relu(x + split(sym.relu(split(x, filters)), filters))
    return sym.FullyConnected(sym.mean(x, axis=(2, 3, 4)), num_hidden=101)
