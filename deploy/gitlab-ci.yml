# Shows k8sfix's findings in merge requests. Copy this job into .gitlab-ci.yml.
k8sfix:
  image: python:3.11
  variables:
    SOURCE: git+https://git.example.com/platform/k8sfix.git@main # your copy of k8sfix
  before_script:
    - pip install --quiet "$SOURCE"
  script:
    - k8sfix check --format gitlab >gl-code-quality-report.json || [ $? = 1 ]
    - k8sfix check
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
