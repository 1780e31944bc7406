# One target a service, and `race` for every kind of run. Each holds only the libraries that it imports.
ARG PYTHON_IMAGE=python:3.11.13-slim-bookworm

FROM ${PYTHON_IMAGE} AS python
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1

FROM python AS wheel
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY services services
COPY src src
RUN pip wheel --no-deps --wheel-dir /wheel .

FROM python AS base
# Versions come from pyproject.toml, so the lists below need only names.
COPY pyproject.toml /tmp/
RUN python -c "import tomllib; print(*tomllib.load(open('/tmp/pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > /constraints.txt
ENV PIP_CONSTRAINT=/constraints.txt NUMBA_CACHE_DIR=/var/cache/epinav MPLCONFIGDIR=/var/cache/epinav
RUN pip install grpcio grpcio-health-checking grpcio-reflection numba numpy prometheus-client protobuf pydantic \
      safetensors scipy threadpoolctl typer \
    && mkdir -p /input/a/b/c/d && install -d -o 65532 -g 65532 /var/cache/epinav
COPY deploy/healthcheck.py /usr/local/bin/

# Each service warms up once while it is built, so that its containers start with the compiling done.
FROM base AS costmap
ARG ONNXRUNTIME=onnxruntime
RUN pip install "${ONNXRUNTIME}" redis
COPY --from=wheel /wheel /wheel
RUN pip install --no-deps /wheel/*.whl
USER 65532:65532
RUN epinav serve costmap --check
HEALTHCHECK --interval=5s --start-period=120s CMD ["python", "-S", "/usr/local/bin/healthcheck.py", "7554"]
ENTRYPOINT ["epinav", "serve", "costmap"]

FROM base AS sim-bridge
RUN pip install msgpack mujoco-core pillow rosbags
COPY --from=wheel /wheel /wheel
RUN pip install --no-deps /wheel/*.whl
USER 65532:65532
RUN epinav serve sim_bridge --check
HEALTHCHECK --interval=5s --start-period=120s CMD ["python", "-S", "/usr/local/bin/healthcheck.py", "7555"]
ENTRYPOINT ["epinav", "serve", "sim_bridge"]

FROM base AS perception
ARG ONNXRUNTIME=onnxruntime
RUN pip install "${ONNXRUNTIME}" pillow
COPY --from=wheel /wheel /wheel
RUN pip install --no-deps /wheel/*.whl
USER 65532:65532
RUN epinav serve perception --check
HEALTHCHECK --interval=5s --start-period=120s CMD ["python", "-S", "/usr/local/bin/healthcheck.py", "7551"]
ENTRYPOINT ["epinav", "serve", "perception"]

FROM base AS solvers
# ONNX Runtime runs the steering policies, and both networks for the `paper` noise model.
RUN pip install casadi onnxruntime

FROM solvers AS planner
COPY --from=wheel /wheel /wheel
RUN pip install --no-deps /wheel/*.whl
USER 65532:65532
RUN epinav serve planner --check
HEALTHCHECK --interval=5s --start-period=120s CMD ["python", "-S", "/usr/local/bin/healthcheck.py", "7553"]
ENTRYPOINT ["epinav", "serve", "planner"]

FROM solvers AS filter
RUN pip install redis
COPY --from=wheel /wheel /wheel
RUN pip install --no-deps /wheel/*.whl
USER 65532:65532
RUN epinav serve filter --check
HEALTHCHECK --interval=5s --start-period=120s CMD ["python", "-S", "/usr/local/bin/healthcheck.py", "7552"]
ENTRYPOINT ["epinav", "serve", "filter"]

FROM solvers AS race
RUN pip install jinja2 matplotlib mcap msgpack pillow pyyaml rich rosbags
COPY --from=wheel /wheel /wheel
COPY deploy/run_as_owner.py /usr/local/bin/
RUN pip install --no-deps /wheel/*.whl \
    && epinav race --laps 1 --out /tmp/warm && rm -r /tmp/warm && chmod -R a+rwX /var/cache/epinav
ENTRYPOINT ["python", "/usr/local/bin/run_as_owner.py", "race"]
