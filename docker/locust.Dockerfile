FROM python:3.14-slim
COPY constraints.txt /opt/
RUN pip install --no-cache-dir -c /opt/constraints.txt locust pillow
COPY load_tests /opt/load_tests
USER 10001:10001
ENTRYPOINT ["locust", "-f", "/opt/load_tests/locustfile.py", "--headless"]
