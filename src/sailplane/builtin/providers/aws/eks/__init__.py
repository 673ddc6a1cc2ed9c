"""What EKS needs beyond its Terraform types: checked add-on values, and kubeconfigs."""
