"""Users' texts, labels and matrices in the forms that the kernels take, and folds of them."""
