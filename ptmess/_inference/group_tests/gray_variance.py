"""Gray's scores and their variance under the hypothesis, for one stratum without weights. The symbols are gray.py's.

A step in a group's incidence moves the scores at once, and again through the later numbers at risk. So a first pass
through time adds up the later effects, and a second uses what remains of them at each time.
"""

import numpy as np

from ptmess._arrays import Array
from ptmess._compile import compiled


@compiled
def score_and_variance(
    enter: Array, leave: Array, status: Array, group: Array, n_times: int, n: int, rho: float
) -> tuple[Array, Array]:
    """From the rows of the risk sets, in `n` groups."""
    joining = np.zeros((n_times, n), np.int32)
    events_at, rivals_at = np.zeros_like(joining), np.zeros_like(joining)
    for i in range(len(leave)):
        joining[enter[i], group[i]] += 1
        joining[leave[i], group[i]] -= 1
        events_at[leave[i], group[i]] += status[i] == 1
        rivals_at[leave[i], group[i]] += status[i] > 1
    score, variance, later = np.zeros(n), np.zeros((n, n)), np.zeros((n, n))
    size, of_event, of_rival = np.zeros(n), np.zeros(n), np.zeros(n)
    for is_first_pass in range(1, -1, -1):
        n_risk, survival, incidence, pooled_free = np.zeros(n), np.ones(n), np.zeros(n), 1.0
        for t in range(1, n_times):
            n_events, total_size, total_risk = 0.0, 0.0, 0.0
            for k in range(n):
                n_risk[k] += joining[t - 1, k]
                size[k] = n_risk[k] / survival[k] if n_risk[k] else 0.0
                n_events += events_at[t, k]
                total_size += size[k]
                total_risk += size[k] * (1 - incidence[k])
            # Where groups differ widely, the pooled incidence can pass 1.
            emphasis = pooled_free**rho if rho else 1.0
            emphasis = emphasis if np.isfinite(emphasis) else 0.0
            step = n_events / total_size
            pooled_hazard = step / pooled_free if pooled_free else 0.0
            pooled_free -= step
            for k in range(n):
                events, rivals = events_at[t, k], rivals_at[t, k]
                if not (n_risk[k] and (n_events or rivals)):
                    continue
                after = survival[k] * (n_risk[k] - events - rivals) / n_risk[k]
                per_survivor = pooled_free / after if after else 0.0
                for i in range(n):
                    at_once = emphasis * size[k] * ((i == k) - size[i] / total_size)
                    later[k, i] += at_once * (pooled_hazard if is_first_pass else -pooled_hazard)
                    of_rival[i] = -per_survivor * later[k, i]
                    of_event[i] = at_once + later[k, i] + of_rival[i]
                if is_first_pass:
                    score[k] += emphasis * (events - n_events * size[k] * (1 - incidence[k]) / total_risk)
                else:
                    # Tied events are drawn without replacement.
                    event_ties = 1 - (n_events - 1) / (total_size * survival[k] - 1) if n_events > 1 else 1.0
                    rival_ties = 1 - (rivals - 1) / (n_risk[k] - 1) if rivals > 1 else 1.0
                    event_variance, rival_variance = event_ties * step / size[k], rival_ties * rivals / size[k] ** 2
                    for i in range(n):
                        by_event, by_rival = event_variance * of_event[i], rival_variance * of_rival[i]
                        for j in range(n):
                            variance[i, j] += by_event * of_event[j] + by_rival * of_rival[j]
                incidence[k] += events / size[k]
                survival[k] = after
    return score, variance
