"""AWS, served by the Terraform AWS plugin under the API of upstream's provider."""
