"""Double Q-learning (van Hasselt et al., 2016), in dueling form unless the head gives values."""

import pytest
import torch
from comparison import DOUBLE, LIPSCHITZ, SINGLE, Oracle, adam_state, flat
from recordings import record
from torch_circuit import INPUTS
from torch_critic import Replay, Trailing, network

TOLERANCES = {"q": DOUBLE, "born": SINGLE, "softmax": SINGLE}


class QFunction(torch.nn.Module):
    """The sum of the scores of an action's numbers, and of the state's value if there is one."""

    def __init__(self, policy, critic):
        super().__init__()
        self.policy, self.critic = policy, critic

    def forward(self, inputs, actions):
        pairs = zip(self.policy.scores_by_number(inputs), actions.T, strict=True)
        values = sum(scores.gather(1, chosen[:, None]) for scores, chosen in pairs)
        return (values if self.critic is None else values + self.critic(inputs))[:, 0]

    def greedy(self, inputs):
        return torch.column_stack([each.argmax(1) for each in self.policy.scores_by_number(inputs)])


class Dqn(Oracle):
    algorithm = "dqn"

    def __init__(self, head, **options):
        super().__init__(head, **options)
        critic, self.adams = None, {"actor": self.adam}
        if head != "q":
            critic = network(INPUTS, self.options["critic_units"], 1, self.start["critic.params"])
            rate = self.options["critic_learning_rate"]
            self.adams["critic"] = torch.optim.Adam(critic.parameters(), rate)
        self.online = QFunction(self.policy, critic)
        self.target = Trailing(self.online, self.options["target_rate"])
        self.replay = Replay(self.options)
        self.disagreements = 0

    def learn(self, episodes, stream):
        for _ in range(self.replay.add(episodes)):
            part = self.replay.draw(stream)
            best = self.online.greedy(part.next_inputs)
            self.disagreements += (best != self.target.network.greedy(part.next_inputs)).sum()
            targets = self.replay.targets(part, self.target.network(part.next_inputs, best))
            error = (self.online(part.inputs, part.actions) - targets).square().mean() / 2
            self.descend(error + self.penalty(), *self.adams.values())
            self.target.follow()

    def state(self):
        state = {}
        parts = self.target.network.children()
        for (owner, adam), trailing in zip(self.adams.items(), parts, strict=True):
            state |= adam_state(owner, adam) | {f"{owner}.target": flat(trailing.parameters())}
        return state


@pytest.mark.parametrize("head", TOLERANCES)
@pytest.mark.parametrize("lookahead", [1, 3])
def test_values_and_targets(head, lookahead):
    oracle = Dqn(head, lookahead=lookahead)
    oracle.check([record(head, seed) for seed in range(2)], TOLERANCES[head])
    assert oracle.disagreements >= 10, "plain Q-learning would pass too"


def test_annealed_penalised_updates_from_a_ring_that_wraps():
    oracle = Dqn("q", anneal=True, lipschitz=LIPSCHITZ, replay_steps=60, lookahead=4)
    oracle.check([record("q", seed) for seed in range(3)], DOUBLE)
    assert oracle.replay.written > 2 * len(oracle.replay.slots)
