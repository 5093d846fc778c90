"""How optimize_for forms groups. check_tangles.py has the random cases."""

import time

import pytest
from harness import FLAGS, assert_same, compiled, mx, normal, operators


def test_outputs_and_arguments_keep_their_names_and_shapes():
    hidden = mx.sym.FullyConnected(mx.sym.var("x"), num_hidden=4, name="fc")
    network = {"mode": "gru", "state_size": 2, "num_layers": 1, "state_outputs": True}
    states = mx.sym.RNN(hidden.reshape((0, 2, 2)), name="rnn", **network)
    symbol = mx.sym.Group([hidden, mx.sym.BatchNorm(hidden, name="bn"), states])
    moved = symbol.optimize_for("core")
    assert moved.list_outputs() == ["fc_output", "bn_output", "rnn_output", "rnn_state_output"]
    assert moved.list_inputs() == symbol.list_inputs()
    assert moved.infer_shape(x=(3, 5)) == symbol.infer_shape(x=(3, 5))
    assert operators(moved.optimize_for("stock")) == operators(symbol)


@pytest.mark.parametrize("flags", FLAGS)
def test_two_bidirectional_layers_of_lstm_cells(flags):
    rnn = mx.gluon.rnn

    class Network(mx.gluon.HybridBlock):
        def __init__(self):
            super().__init__()
            self.cells = rnn.HybridSequentialRNNCell()
            for _ in range(2):
                self.cells.add(rnn.BidirectionalCell(rnn.LSTMCell(5), rnn.LSTMCell(5)))

        def hybrid_forward(self, front, x):
            states = self.cells.begin_state(batch_size=2, func=front.zeros)
            return self.cells.unroll(4, x, states, merge_outputs=True)[0]

    block, x = Network(), mx.nd.array(normal((2, 4, 3))[0])
    block.initialize(mx.init.Normal(0.5))
    expected = block(x).asnumpy()
    assert_same([compiled(block, True, x, **flags)(x).asnumpy()], [expected])


def test_a_loop_and_a_custom_operator_between_groups():
    class Twice(mx.operator.CustomOp):
        def forward(self, is_train, req, in_data, out_data, aux):
            self.assign(out_data[0], req[0], in_data[0] * 2)

    @mx.operator.register("twice")
    class TwiceProp(mx.operator.CustomOpProp):
        def create_operator(self, ctx, shapes, dtypes):
            return Twice()

    x = mx.sym.Custom(mx.sym.var("x").tanh(), op_type="twice")
    sums, _ = mx.sym.contrib.foreach(lambda row, sum: (row + sum,) * 2, x.sin(), mx.sym.zeros(3))
    symbol, arrays = sums.relu(), {"x": mx.nd.array(normal((4, 3))[0])}
    ours, stock = (one.eval(**arrays) for one in (symbol.optimize_for("core", arrays), symbol))
    assert_same([ours[0].asnumpy()], [stock[0].asnumpy()])


def test_stock_nodes_that_are_added_later_stay_with_stock():
    symbol = mx.sym.var("x").tanh().optimize_for("core").sin()
    executor = symbol.bind(mx.cpu(), [mx.nd.ones(2)])
    assert operators(executor.get_optimized_symbol()) == ["_core_model", "sin"]


@pytest.mark.parametrize(
    "link",
    [
        pytest.param(lambda x: x.tanh(), id="one group"),
        pytest.param(lambda x: mx.sym.contrib.quadratic(x, b=1).tanh(), id="many groups"),
        pytest.param(lambda x: mx.sym.FullyConnected(x, num_hidden=2), id="many weights"),
    ],
)
def test_time_grows_with_the_graph(link):
    def seconds(length):
        symbol = mx.sym.var("x")
        for _ in range(length):
            symbol = link(symbol)
        names, (shapes, _, _) = symbol.list_arguments(), symbol.infer_shape(x=(2, 2))
        arrays = dict(zip(names, map(mx.nd.ones, shapes), strict=True))
        start = time.process_time()
        symbol.optimize_for("core", arrays).bind(mx.cpu(), arrays).forward()[0].wait_to_read()
        return time.process_time() - start

    short, long = seconds(500), seconds(4000)
    print(f"500 links take {short:.2f} s, and 4,000 take {long:.2f} s")
    # In proportion it would be 8, and with the square 64.
    assert long < 20 * short
