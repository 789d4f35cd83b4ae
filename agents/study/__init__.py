"""The experiments of "A sensorimotor learning framework for object categorization", on any push log.

- A *track* is a model with what it is asked: which effects, which actions, and objects or categories.
- A *condition* is one policy on one track. `Study.arms` lists them, as the arms of a trial.
- A *run* is one cross-validation, on one shuffle of the log.
- The *menu* is the list of actions that a replay of the log offers.
"""
