"""RegQPG (Meyer et al.): REINFORCE with rewards-to-go, a Lipschitz penalty and AMSGrad."""

import pytest
from comparison import DOUBLE, LIPSCHITZ, Oracle
from recordings import Batch, record


class Regqpg(Oracle):
    algorithm = "regqpg"
    loss = "paper"

    def learn(self, episodes, stream):
        batch = Batch(episodes)
        returns = batch.returns(batch.rewards, self.options["gamma"])
        logs = self.policy.log_probability(batch.inputs, batch.actions)
        self.descend(self.penalty() - (returns * logs).mean(), self.adam)


@pytest.mark.parametrize("head", ["born", "softmax", "gaussian"])
@pytest.mark.parametrize("lipschitz", [0.0, 0.1, LIPSCHITZ], ids=["none", "even", "by_input"])
def test_penalised_amsgrad_steps(head, lipschitz):
    oracle = Regqpg(head, optimizer="amsgrad", lipschitz=lipschitz)
    batches = [record(head, seed) for seed in range(4)]
    # The small gradients of a batch with no rewards leave AMSGrad's peaks standing.
    batches.append([each._replace(rewards=0 * each.rewards) for each in batches[0]])
    oracle.check(batches, DOUBLE)
    state = oracle.state()
    assert (state["actor.adam_peak"] > state["actor.adam_mean_square"]).any()
