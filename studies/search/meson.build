sources += files('fidelity_plan.c', 'replayed_ranking.c')
