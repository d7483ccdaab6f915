FROM python:3.11-slim AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 DESKHAND_CACHE_DIR=/opt/deskhand/cache
WORKDIR /source
RUN python -m venv /opt/deskhand
COPY requirements.txt .
RUN /opt/deskhand/bin/pip install --requirement requirements.txt
COPY . .
RUN /opt/deskhand/bin/pip install --no-deps .
# Downloads the search's models and fits the classifiers, so that a container needs to do neither.
RUN /opt/deskhand/bin/python -c "from agent.routing.escalation import Escalation; from agent.routing.router import Router; \
from kb.embedding import Embedder, model_directory; \
from kb.reranker.model import AnswerReader; AnswerReader(); embedder = Embedder.load(progress=True); \
Router(embedder, None, model_directory()); Escalation(embedder, model_directory())" \
    && chmod -R a+rX "$DESKHAND_CACHE_DIR"

FROM python:3.11-slim
# Any user may write to /state, so that the bot can run as whoever owns the shop's files.
RUN useradd --uid 1000 --create-home deskhand && install --directory --mode 1777 /state
COPY --from=build /opt/deskhand /opt/deskhand
ENV PATH=/opt/deskhand/bin:$PATH \
    DESKHAND_CACHE_DIR=/opt/deskhand/cache \
    DESKHAND_STATE_DIR=/state \
    PYTHONUNBUFFERED=1
USER 1000
WORKDIR /shop
VOLUME /state
EXPOSE 3000
# The first start embeds every document, which takes minutes for a large shop.
HEALTHCHECK --interval=15s --timeout=5s --start-period=5m \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:3000/readyz')"]
ENTRYPOINT ["deskhand"]
CMD ["serve", "--host", "0.0.0.0", "--port", "3000"]
