"""The login's own routes, the password and the tokens. No token may use them."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from mavsec.web.routes.common import Body, Outcome, Short, SiteOf, address_of
from mavsec.web.routes.login import set_cookie
from mavsec.web.tokens import Scope, Token

router = APIRouter(prefix="/api", tags=["access"])


class Login(BaseModel):
    csrf: str = Field(description="Send it as X-CSRF-Token with all but GET.")


class PasswordChange(Body):
    password: Short
    new: Short


class TokenRequest(Body):
    name: str = Field(max_length=64, pattern=r"\S")
    scope: Scope = "read"


class NewToken(Token):
    token: str = Field(description="Shown this once.")


@router.get("/session")
async def read_session(request: Request) -> Login:
    return Login(csrf=request.state.session.csrf)


@router.delete("/session")
async def log_out(request: Request, response: Response, site: SiteOf) -> Outcome:
    site.sessions.close(request.cookies[site.cookie_name])
    response.delete_cookie(site.cookie_name, secure=site.secure, httponly=True, samesite="strict")
    return Outcome(message="You are logged out.")


@router.put("/password")
async def change_password(body: PasswordChange, request: Request, response: Response, site: SiteOf) -> Outcome:
    set_cookie(response, site, await site.sessions.change_password(address_of(request), body.password, body.new))
    return Outcome(message="The password is changed. Other logins have ended, and all tokens are revoked.")


@router.get("/tokens")
def list_tokens(site: SiteOf) -> list[Token]:
    return site.tokens.all()


@router.post("/tokens")
def create_token(body: TokenRequest, site: SiteOf) -> NewToken:
    token, secret = site.tokens.create(body.name.strip(), body.scope)
    return NewToken(**token.model_dump(), token=secret)


@router.delete("/tokens/{token_id}")
def revoke_token(token_id: str, site: SiteOf) -> Outcome:
    return Outcome(message=f"The token {site.tokens.revoke(token_id).name} is revoked.")
