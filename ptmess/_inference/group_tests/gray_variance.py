"""Gray's scores and their variance under the hypothesis, for one stratum without weights. The symbols are gray.py's.

A step in a group's incidence moves the scores at once, and again through the later numbers at risk. So a first pass
through time adds up the later effects, and a second uses what remains of them at each time.
"""

import numpy as np

from ptmess._arrays import Array
from ptmess._compile import compiled

_JOINING, _EVENTS, _RIVALS, _LEAVING = range(4)


@compiled
def count(enter: Array, exit: Array, status: Array, group: Array, n_times: int, n_groups: int) -> Array:
    """(times, groups, 4): those who enter, have the event, have a rival, and leave for any reason."""
    counts = np.zeros((n_times, n_groups, 4), np.int32)
    for i in range(len(exit)):
        counts[enter[i], group[i], _JOINING] += 1
        counts[exit[i], group[i], _LEAVING] += 1
        if status[i]:
            counts[exit[i], group[i], _EVENTS if status[i] == 1 else _RIVALS] += 1
    return counts


@compiled
def score_and_variance(counts: Array, rho: float) -> tuple[Array, Array]:
    n = counts.shape[1]
    score, variance, later = np.zeros(n), np.zeros((n, n)), np.zeros((n, n))
    size, of_event, of_rival = np.zeros(n), np.zeros(n), np.zeros(n)
    for is_first_pass in range(1, -1, -1):
        n_risk, survival, incidence, pooled_free = np.zeros(n), np.ones(n), np.zeros(n), 1.0
        for t in range(1, len(counts)):
            n_events, total_size, total_risk = 0.0, 0.0, 0.0
            for k in range(n):
                n_risk[k] += counts[t - 1, k, _JOINING] - counts[t - 1, k, _LEAVING]
                size[k] = n_risk[k] / survival[k] if n_risk[k] else 0.0
                n_events += counts[t, k, _EVENTS]
                total_size += size[k]
                total_risk += size[k] * (1 - incidence[k])
            # Where groups differ widely, the pooled incidence can pass 1.
            emphasis = pooled_free**rho if rho else 1.0
            emphasis = emphasis if np.isfinite(emphasis) else 0.0
            step = n_events / total_size
            pooled_hazard = step / pooled_free if pooled_free else 0.0
            pooled_free -= step
            for k in range(n):
                events, rivals = counts[t, k, _EVENTS], counts[t, k, _RIVALS]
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
