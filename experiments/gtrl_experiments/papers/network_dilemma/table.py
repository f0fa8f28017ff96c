"""The manual's table of policies."""

from gtrl_experiments.papers.network_dilemma.measures import level
from gtrl_experiments.papers.network_dilemma.sweeps import BEST, PROPORTIONAL
from gtrl_experiments.study import Data, markdown_table, show


def policy_table(data: Data) -> str:
    everyone, alone = data["policies"], data["policies_alone"]
    rows = [
        [
            f"`{policy}`",
            show(everyone.values("cooperation", policy=policy), 3),
            show(everyone.values("return", policy=policy)),
            show(everyone.values("regret", policy=policy)),
            show(alone.values("return", policy=policy)) if policy in alone.levels("policy") else "",
        ]
        for policy in everyone.levels("policy")
    ]
    header = ["Policy", "Cooperation", "Return", "Regret", "Return as `node_0` alone"]
    nowak_may = level(data["nowak_may"], BEST, b=1.9, self_interaction=True)
    ba, ring = (level(data[f"santos_pacheco_{n}"], PROPORTIONAL, b=1.5) for n in ("ba", "ring"))
    return (
        f"{markdown_table(header, rows)}\n\n"
        f"Means over {len(everyone.levels('seed'))} seeds with 95% intervals, in the default game. "
        "Learners train for 1,100 rounds and then play greedily. In the first three columns the "
        "policy plays every node, and regret is against all cooperating. In the last it plays one "
        "node among `conditional` ones.\n\n"
        f"In Nowak and May's setting the share of cooperators is {show(nowak_may, 4)}; they report "
        f"0.318. In Santos and Pacheco's, at b = 1.5, it is {show(ba, 2)} on scale-free networks "
        f"and {show(ring, 2)} on the ring.\n"
    )
