from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, IPvAnyNetwork, SecretStr
from pydantic_settings import NoDecode

from donegate.settings.trust import InFolder


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


_COMMAS = BeforeValidator(_split)


class WebSettings(BaseModel):
    web_host: str = Field("127.0.0.1", min_length=1, description="The address that the dashboard listens on")
    web_port: Annotated[int | None, InFolder.ANY] = Field(
        None, ge=0, le=65535, description="0 is any free port. By default 8470, or any if that is taken"
    )
    web_approver_token: SecretStr | None = Field(None, description="May give orders. Generated if not set")
    web_viewer_token: SecretStr | None = Field(None, description="May only read. Generated if not set")
    web_allowed_hosts: Annotated[tuple[str, ...], NoDecode, _COMMAS] = Field(
        (), description="The dashboard's names besides localhost, with commas"
    )
    web_trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], NoDecode, _COMMAS] = Field(
        (), description="Addresses or networks that may name the person in a header, with commas"
    )
    web_name_header: str = Field("X-Forwarded-User", description="Where a trusted proxy names the person")
