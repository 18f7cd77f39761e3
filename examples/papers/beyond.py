"""Our bound, beside the paper's."""

import regqpg
import runs
from report import Study, plus_minus, print_table


def bounds(study: Study) -> None:
    jobs = [(each["params"],) for each in regqpg.trained(study, 0.1)]
    results = study.runner.map("Bounds", runs.bounds, jobs)
    row = [plus_minus(column, 2) for column in zip(*results, strict=True)]
    row.append(f"{max(found / ours for _, ours, found in results):.3f}")
    header = ["Equation 9", "lipschitz()", "Steepest slope found", "Largest slope / lipschitz()"]
    print_table("Bounds of regqpg policies at λ = 0.1", header, [row])
