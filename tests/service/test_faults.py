from tests.service import faults


def test_a_job_survives_each_kind_of_fault(tmp_path, postgres, subtests):
    with faults.trial(tmp_path, postgres) as trial:
        for fault in trial.plan(count=len(faults.KINDS), seed=1):
            with subtests.test(str(fault)):
                trial.play(fault)
