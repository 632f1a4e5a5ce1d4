"""The abstract `Learner`, and the bases that families of learners share."""
