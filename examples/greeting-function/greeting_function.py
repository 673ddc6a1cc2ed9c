from sailplane.sdk import Model, Step, function


class GreetingSpec(Model):
    names: list[str]


class Input(Model):
    word: str = "Hello"


@function
def greet(step: Step, spec: GreetingSpec, input: Input) -> None:
    for name in spec.names:
        manifest = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"text": f"{input.word}, {name}"}}
        step.compose(name, manifest, ready=step.observed(name) is not None)
    step.set_status(greeted=len(spec.names))


if __name__ == "__main__":
    greet.main()
