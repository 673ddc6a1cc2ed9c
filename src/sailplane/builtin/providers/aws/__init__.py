"""The AWS family: the kinds of Crossplane's provider-upjet-aws ("upstream"), served by the Terraform AWS plugin."""
