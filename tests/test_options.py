from linkage.job import Job
from linkage.options import job_of


def test_a_job_overrules_a_model_even_where_it_states_a_default(tmp_path):
    fields = {"surname": {"columns": ["surname"]}}
    of_model = Job.load(None, fields=fields, method="fellegi-sunter", seed=5)
    (tmp_path / "job.toml").write_text('method = "electre"\n')
    for given in (tmp_path / "job.toml", {"method": "electre"}, Job(method="electre")):
        job = job_of({"job": given}, default=of_model)
        assert (job.method, job.seed, job.fields) == ("electre", 5, of_model.fields)
