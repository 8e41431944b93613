# An image for workers, with what the job needs and without JAX. From the root of the clone:
#
#     pip wheel --no-deps -w dist .
#     docker build -f wsrs_pipeline/Dockerfile --build-arg PYTHON=3.11 --build-arg BEAM=2.79.0 -t IMAGE .
#
# Both versions must be those of the environment that runs `wsrs`.
ARG PYTHON
ARG BEAM
FROM apache/beam_python${PYTHON}_sdk:${BEAM}
COPY dist/expander-*.whl /tmp/
RUN pip install --no-cache-dir ahocorasick-rs jinja2 msgspec && pip install --no-cache-dir --no-deps /tmp/expander-*.whl
