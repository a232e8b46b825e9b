"""The variational classifier: TFP layers with N(0, 1) priors and a mean-field posterior q.

    layers.py        the model, and the one forward pass through it
    likelihoods.py   how its logits explain the classes
    elbo.py          eq. 2, from the layers' outputs and KL terms
    adam.py          the paper's optimiser (eq. 3), for any number of hidden layers
    newton.py        the fast optimiser of a linear model, with hessian.py
    confidence.py    eq. 6-9
    predict.py       probabilities and intervals
    spread.py        the covariance behind the intervals
    device.py        where the layers run

Equation numbers are those of Goldstein, Kachuee, Karkkainen and Sarrafzadeh, "Target-Focused
Feature Selection Using a Bayesian Approach", arXiv:1909.06772.

Shapes use these letters, and rows always come last:

    n rows      D columns, of which the first is the bias's           K classes
    M draws     U units in all the layers                             B rows in a minibatch
    F folds     S models fitted side by side                          w columns of a candidate
"""
