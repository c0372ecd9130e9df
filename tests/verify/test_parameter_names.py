from donegate.verify.parameters import parameter_names

RUBRIC = """
# ${in_a_comment}
parameters: {unused: "${in_a_default}"}
namespace: ${namespace}
criteria:
  - id: image
    text: Runs ${image}:${tag}, and prints $${escaped}
    check: {type: matches, kind: Deployment, name: web, fields: {spec: {replicas: "${replicas}"}}}
"""


def test_only_names_that_can_be_filled_are_listed():
    assert parameter_names(RUBRIC) == {"namespace", "image", "tag", "replicas"}
